//! GoogleTest's flags and variables, other than the filter and shards.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Arg;
use clap::builder::TypedValueParser;

use super::gtest_values::{number, switch};
use super::output::tell;
use crate::report::{Destinations, Style};
use crate::runner::Debugging;

fn off_unless_given(name: &'static str, variable: &'static str) -> impl Fn(Arg) -> Arg {
    move |arg| switch(arg.long(name).env(variable), false)
}

/// Those that are about C++, death tests, mocks or disabled tests, none of which collcheck has.
fn without_effect() -> impl Iterator<Item = Arg> {
    let switches = [
        "gtest_also_run_disabled_tests",
        "gtest_catch_exceptions",
        "gtest_death_test_use_fork",
        "gtest_fail_if_no_test_linked",
        "gtest_install_failure_signal_handler",
        "gtest_print_utf8",
        "gtest_recreate_environments_when_repeating",
        "gtest_show_internal_stack_frames",
        "gmock_catch_leaked_mocks",
    ];
    let with_values =
        ["gtest_death_test_style", "gtest_internal_run_death_test", "gmock_default_mock_behavior", "gmock_verbose"];
    let hidden = |name| Arg::new(name).long(name).hide(true);
    switches.map(|name| switch(hidden(name), false)).into_iter().chain(with_values.map(hidden))
}

/// Bazel's, which stands in for GoogleTest's own flag and variable.
fn fails_fast_by_default() -> bool {
    env::var_os("TESTBRIDGE_TEST_RUNNER_FAIL_FAST").is_some_and(|it| it == "1")
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "As in GoogleTest", args = without_effect())]
#[command(mut_arg("list_tests", off_unless_given("gtest_list_tests", "GTEST_LIST_TESTS")))]
#[command(mut_arg("shuffle", off_unless_given("gtest_shuffle", "GTEST_SHUFFLE")))]
#[command(mut_arg("fail_fast", |arg| switch(arg.long("gtest_fail_fast").env("GTEST_FAIL_FAST"), fails_fast_by_default())))]
#[command(mut_arg("throw_on_failure", off_unless_given("gtest_throw_on_failure", "GTEST_THROW_ON_FAILURE")))]
#[command(mut_arg("break_on_failure", off_unless_given("gtest_break_on_failure", "GTEST_BREAK_ON_FAILURE")))]
#[command(mut_arg(
    "needs_a_case",
    off_unless_given("gtest_fail_if_no_test_selected", "GTEST_FAIL_IF_NO_TEST_SELECTED")
))]
#[command(mut_arg("brief", off_unless_given("gtest_brief", "GTEST_BRIEF")))]
#[command(mut_arg("print_time", |arg| switch(arg.long("gtest_print_time").env("GTEST_PRINT_TIME"), true)))]
pub struct GtestArgs {
    /// List the scenarios, and run nothing
    pub list_tests: bool,
    /// xml[:PATH] or json[:PATH]. A PATH that ends in `/` is a folder
    #[arg(long = "gtest_output", env = "GTEST_OUTPUT", value_name = "FORMAT")]
    output: Option<String>,
    /// Run the selection this many times. A negative number means until interrupted
    #[arg(long = "gtest_repeat", env = "GTEST_REPEAT", value_name = "N", default_value_t = 1)]
    #[arg(value_parser = number(1), allow_negative_numbers = true)]
    pub repeat: i64,
    /// Run the cases in random order
    pub shuffle: bool,
    /// The seed of that order. With 0 one is drawn
    #[arg(long = "gtest_random_seed", env = "GTEST_RANDOM_SEED", value_name = "N", default_value_t = 0)]
    #[arg(value_parser = number(0), allow_negative_numbers = true)]
    pub random_seed: i64,
    /// Stop at the first failure
    fail_fast: bool,
    /// As --gtest_fail_fast
    throw_on_failure: bool,
    /// Stop a failing rank where a debugger can take it
    break_on_failure: bool,
    /// Show at most this many frames of a backtrace
    #[arg(long = "gtest_stack_trace_depth", env = "GTEST_STACK_TRACE_DEPTH", value_name = "N", default_value_t = 100)]
    #[arg(value_parser = number(100), allow_negative_numbers = true)]
    stack_trace_depth: i64,
    /// Fail if no case is selected, even in a shard
    pub needs_a_case: bool,
    /// Print only failures and the counts
    pub brief: bool,
    /// Print how long the run took
    pub print_time: bool,
    /// yes, no or auto
    #[arg(long = "gtest_color", env = "GTEST_COLOR", value_name = "WHEN", value_parser = clap::builder::StringValueParser::new().map(|it| it.to_lowercase()))]
    colour: Option<String>,
    /// Read GoogleTest's flags from this file, one on each line
    #[arg(long = "gtest_flagfile", value_name = "FILE")]
    _flagfile: Option<PathBuf>,
    #[arg(long = "gtest_stream_result_to", env = "GTEST_STREAM_RESULT_TO", hide = true)]
    stream_result_to: Option<String>,
}

/// The file that `TEST_PREMATURE_EXIT_FILE` names. Bazel fails a test that leaves it behind.
pub struct ExitFile(PathBuf);

impl ExitFile {
    pub fn create() -> Option<Self> {
        let path = PathBuf::from(env::var_os("TEST_PREMATURE_EXIT_FILE")?);
        (std::fs::write(&path, "0").is_ok() && path.is_file()).then(|| ExitFile(path))
    }
}

impl Drop for ExitFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

impl GtestArgs {
    pub fn stops_at_first_failure(&self) -> bool {
        self.fail_fast || self.throw_on_failure
    }

    pub fn add_debugging(&self, debugging: &mut Debugging) {
        debugging.breaks = self.break_on_failure;
        debugging.frames = Some(self.stack_trace_depth.try_into().unwrap_or(0));
    }

    pub fn style(&self) -> Style {
        let colour =
            self.colour.as_deref().filter(|when| *when != "auto").map(|when| ["yes", "true", "t", "1"].contains(&when));
        Style { colour, brief: self.brief }
    }

    pub fn add_output(&self, destinations: &mut Destinations) -> Result<()> {
        if let Some(address) = self.stream_result_to.as_ref().filter(|it| !it.is_empty()) {
            tell(&format!("nothing is streamed to {address}; --results writes each event as it comes"));
        }
        let of_bazel = super::stack_args::variable::<String>("XML_OUTPUT_FILE")?.map(|path| format!("xml:{path}"));
        let Some(output) = self.output.clone().or(of_bazel).filter(|output| !output.is_empty()) else { return Ok(()) };
        let (format, place) = output.split_once(':').unwrap_or((&output, ""));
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
