//! GoogleTest's flags and variables, other than the filter and shards.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::{FalseyValueParser, TypedValueParser};

use crate::report::{Destinations, Style};

/// GoogleTest's switches may have a value, and anything but an empty or false one turns them on.
fn switch(name: &'static str, variable: &'static str) -> impl Fn(clap::Arg) -> clap::Arg {
    move |arg| {
        let arg = arg
            .long(name)
            .env(variable)
            .value_name("0|1")
            .value_parser(FalseyValueParser::new())
            .action(clap::ArgAction::Set);
        arg.num_args(0..=1)
            .require_equals(true)
            .default_missing_value("1")
            .default_value("0")
            .hide_default_value(true)
            .hide_possible_values(true)
    }
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "As in GoogleTest")]
#[command(mut_arg("list_tests", switch("gtest_list_tests", "GTEST_LIST_TESTS")))]
#[command(mut_arg("shuffle", switch("gtest_shuffle", "GTEST_SHUFFLE")))]
#[command(mut_arg("fail_fast", switch("gtest_fail_fast", "GTEST_FAIL_FAST")))]
#[command(mut_arg("brief", switch("gtest_brief", "GTEST_BRIEF")))]
#[command(mut_arg("_also_disabled", switch("gtest_also_run_disabled_tests", "GTEST_ALSO_RUN_DISABLED_TESTS")))]
pub struct GtestArgs {
    /// List the scenarios, and run nothing
    pub list_tests: bool,
    /// xml[:PATH] or json[:PATH]. A PATH that ends in `/` is a folder
    #[arg(long = "gtest_output", env = "GTEST_OUTPUT", value_name = "FORMAT")]
    output: Option<String>,
    /// Run the selection this many times. A negative number means until interrupted
    #[arg(
        long = "gtest_repeat",
        env = "GTEST_REPEAT",
        value_name = "N",
        default_value_t = 1,
        allow_negative_numbers = true
    )]
    pub repeat: i64,
    /// Run the cases in random order
    pub shuffle: bool,
    /// The seed of that order. With 0 one is drawn
    #[arg(long = "gtest_random_seed", env = "GTEST_RANDOM_SEED", value_name = "N", default_value_t = 0)]
    pub random_seed: u64,
    /// Stop at the first failure
    pub fail_fast: bool,
    /// Print only failures and the counts
    pub brief: bool,
    /// yes, no or auto
    #[arg(long = "gtest_color", env = "GTEST_COLOR", value_name = "WHEN", value_parser = clap::builder::StringValueParser::new().map(|it| it.to_lowercase()))]
    colour: Option<String>,
    /// Accepted for CMake's sake. No case is disabled
    _also_disabled: bool,
}

impl GtestArgs {
    pub fn style(&self) -> Style {
        let colour =
            self.colour.as_deref().filter(|when| *when != "auto").map(|when| ["yes", "true", "t", "1"].contains(&when));
        Style { colour, brief: self.brief }
    }

    pub fn add_output(&self, destinations: &mut Destinations) -> Result<()> {
        let Some(output) = self.output.as_deref().filter(|output| !output.is_empty()) else { return Ok(()) };
        let (format, place) = output.split_once(':').unwrap_or((output, ""));
        if !["xml", "json"].contains(&format) {
            bail!("--gtest_output={output}: the format is xml or json");
        }
        let path = match place {
            "" => format!("test_detail.{format}").into(),
            folder if folder.ends_with('/') => {
                let names = (0..).map(|number| {
                    if number == 0 {
                        format!("{folder}collcheck.{format}")
                    } else {
                        format!("{folder}collcheck_{number}.{format}")
                    }
                });
                names.map(PathBuf::from).find(|path| !path.exists()).unwrap_or_default()
            }
            file => PathBuf::from(file),
        };
        // GoogleTest makes the folder too. If that fails, opening the file says why.
        let _ = path.parent().map(std::fs::create_dir_all);
        if format == "xml" {
            destinations.junit.push(path)
        } else {
            destinations.gtest_json = Some(path)
        }
        Ok(())
    }
}
