//! Renders the embedded templates. Those named `*.html` escape every value.

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde::Serialize;

/// Renders the first of `templates`, which may extend or include the others.
pub fn render(templates: &[(&str, &str)], context: impl Serialize) -> Result<String> {
    let mut environment = minijinja::Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    for (name, source) in templates {
        environment.add_template(name, source)?;
    }
    Ok(environment.get_template(templates.first().map_or("", |(name, _)| name))?.render(Serde(context))?)
}
