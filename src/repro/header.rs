//! The comment at the head of a C program: what was seen, what was expected, and the commands.

use super::Origin;
use crate::case::{Api, Case, FailureKind, JobKind, Memory};
use crate::evidence::Failure;

const WIDTH: usize = 120;
const HEAP_CHECKS: &str = "env MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0";

/// Text that cannot end a comment, open another or continue on the next line.
fn comment(text: &str) -> String {
    text.replace(char::is_control, " ").replace("*/", "*''/").replace("/*", "/''*").replace("??", "?''?")
}

fn word(text: &str) -> String {
    comment(&shlex::try_quote(text).unwrap_or_default())
}

/// As few lines as hold `words`, each beginning with `start`.
fn filled(start: &str, words: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| " * ".len() + line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{start}{word}")),
        }
    }
    lines
}

pub fn expectation(failure: Option<&Failure>) -> &'static str {
    match failure.map(Failure::kind) {
        Some(FailureKind::OutOfBounds) => "nothing but the result is written",
        Some(FailureKind::Crash | FailureKind::Hang) => "every call returns",
        Some(FailureKind::ErrorStatus) => "every call succeeds",
        Some(FailureKind::Leak) => "what has been freed is given back",
        Some(FailureKind::Contract) => "the library answers as its specification says",
        _ => "each rank gets the right data",
    }
}

/// Those that build and run `repro.c`, whose text is `code`.
pub fn commands(case: &Case, origin: &Origin, code: &str) -> Vec<String> {
    let (prefix, nodes) = (word(&origin.prefix), origin.spread.nodes);
    let compiler =
        origin.product.compiler_variable.filter(|it| !origin.ambient.contains_key(*it)).map(|it| format!("{it}=cc"));
    let settings = origin.ambient.iter().map(|(name, value)| format!("{}={}", comment(name), word(value)));
    let needed = [("<complex.h>", " -lm"), ("cuInit", " -l:libcuda.so.1"), ("<pthread.h>", " -pthread")];
    let libraries = String::from_iter(needed.iter().filter(|it| code.contains(it.0)).map(|it| it.1));
    let (build, start) = match case.api() {
        Api::Mpi => {
            let placing = String::from_iter(origin.placing.iter().filter(|_| nodes > 1).map(|it| format!(" {it}")));
            let start = format!("{} -n {}{placing} {HEAP_CHECKS} ./repro", word(&origin.mpiexec), case.params.world);
            (format!("{} -O1 repro.c -o repro", word(&origin.mpicc)), start)
        }
        api => {
            let hosts = origin
                .spread
                .node_of_each_rank()
                .into_iter()
                .filter(|_| nodes > 1)
                .map(|it| format!(" {}", origin.hosts[it as usize]));
            let own = if api == Api::Ucc { "-lucc" } else { "-lucp -lucs" };
            (
                format!("cc -O1 repro.c -o repro -I{prefix}/include -L{prefix}/lib {own}"),
                format!("{HEAP_CHECKS} ./repro{}", String::from_iter(hosts)),
            )
        }
    };
    let mut lines = filled("  export ", settings.chain(compiler));
    lines.push(format!("  {build} -Wl,-rpath,{prefix}/lib{libraries}"));
    lines.push(format!("  {}{start}", if nodes > 1 { format!("collcheck nodes {nodes} ") } else { String::new() }));
    lines
}

pub fn header(case: &Case, origin: &Origin, failure: Option<&Failure>, code: &str) -> String {
    let (params, versions) = (&case.params, &origin.versions);
    let seen = match (failure.map(Failure::to_string), &origin.skip) {
        (Some(seen), _) => format!("Seen by collcheck with {versions}: {}", seen.lines().next().unwrap_or_default()),
        (_, Some(skip)) => format!("With {versions} collcheck skipped the case: {skip}"),
        _ => format!("With {versions} collcheck saw no failure."),
    };
    let is_plain = |it: Memory| !matches!(it, Memory::Shared | Memory::File | Memory::Huge | Memory::Misaligned);
    let prose = [
        Some(seen),
        Some(format!("Expected: {}, and the program exits 0.", expectation(failure))),
        (params.job == JobKind::Threads).then(|| "The case ran its ranks as threads. Here they are processes.".into()),
        (!is_plain(params.src) || !is_plain(params.dst))
            .then(|| format!("The case had {} and {} memory. Here that comes from malloc.", params.src, params.dst)),
        (origin.spread.nodes > 1).then(|| {
            "`collcheck nodes` makes the hosts here. For real ones, leave it out and put in their names.".into()
        }),
    ];
    let prose = prose.into_iter().flatten().flat_map(|it| filled("", comment(&it).split(' ').map(String::from)));
    format!(
        "/* {case}\n{} */\n",
        String::from_iter(prose.chain(commands(case, origin, code)).map(|line| format!(" * {line}\n")))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_comment() {
        assert_eq!(comment("a*/b/*c\nd"), "a*''/b/''*c d");
    }
}
