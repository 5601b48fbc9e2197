//! What to say of a word that is unknown, which is often the name that C, MPI or UCC has for the thing.

/// What the libraries put before a name, each before any that it begins with.
const PREFIXES: [&str; 13] = [
    "mpi_thread_",
    "mpi_cxx_",
    "mpi_c_",
    "mpi_",
    "mpix_",
    "ucc_dt_",
    "ucc_op_",
    "ucc_coll_type_",
    "ucc_thread_",
    "ucc_memory_type_",
    "ucs_thread_mode_",
    "ucs_memory_type_",
    "ucc_",
];

/// Each of collcheck's words with what others call it. The first that is among the choices at hand is suggested.
const OTHER_NAMES: &[(&str, &str)] = &[
    // Types
    ("float16", "half fp16 f16"),
    ("bfloat16", "bf16 bfloat"),
    ("float32", "float single fp32 f32"),
    ("float64", "double fp64 f64"),
    ("float128", "long_double longdouble fp128 f128"),
    ("f_complex", "mpi_complex"),
    ("f_double_complex", "mpi_double_complex"),
    ("float32_complex", "complex float_complex complex_float complex64"),
    ("float64_complex", "double_complex complex_double complex128"),
    ("float128_complex", "long_double_complex complex_long_double"),
    ("int8", "char i8"),
    ("int16", "i16"),
    ("f_integer", "mpi_integer"),
    ("int32", "integer i32"),
    ("int64", "i64 ssize ptrdiff"),
    ("uint8", "uchar u8"),
    ("uint16", "ushort u16"),
    ("uint32", "uint u32"),
    ("uint64", "ulong u64 size_t"),
    ("short", "signed_short"),
    ("int", "signed signed_int"),
    ("unsigned", "unsigned_int"),
    ("long_long", "long_long_int longlong"),
    ("unsigned_long", "unsigned_long_int"),
    ("unsigned_long_long", "unsigned_long_long_int"),
    ("bool", "boolean logical"),
    ("two_int", "2int"),
    ("f_two_integer", "2integer"),
    // Operations
    ("sum", "+ add plus"),
    ("prod", "* product mul multiply times"),
    ("max", "maximum"),
    ("min", "minimum"),
    ("avg", "average mean"),
    ("land", "&& logical_and"),
    ("lor", "|| logical_or"),
    ("lxor", "logical_xor"),
    ("band", "& and bit_and bitwise_and"),
    ("bor", "| or bit_or bitwise_or"),
    ("bxor", "^ xor bit_xor bitwise_xor"),
    ("maxloc", "argmax"),
    ("minloc", "argmin"),
    ("user_sum", "user userdefined user_defined custom"),
    // Collectives and their forms
    ("bcast", "broadcast"),
    ("alltoall", "a2a"),
    ("blocking", "sync synchronous"),
    ("nonblocking", "async asynchronous immediate"),
    ("persistent", "init"),
    // Memory, threads, libraries, processors and failures
    ("host", "cpu"),
    ("cuda", "gpu device"),
    ("managed", "cuda_managed unified"),
    ("multiple", "multi"),
    ("ucp", "ucx"),
    ("mpi", "openmpi ompi mpich intelmpi mvapich"),
    ("x86_64", "amd64 x64"),
    ("aarch64", "arm64 arm"),
    ("powerpc64le", "ppc64le ppc64el"),
    ("crash", "segfault segv sigsegv abort signal"),
    ("hang", "timeout deadlock"),
    ("wrong_result", "mismatch corruption"),
    ("out_of_bounds", "overrun overflow"),
    // Keys and fields
    ("type", "datatype dtype dt"),
    ("op", "operation reduction"),
    ("ranks", "np n nprocs procs processes nranks team_size comm_size"),
    ("count", "size length elements msgsize"),
    ("collective", "coll coll_type"),
    ("algorithm", "alg algo"),
    ("nodes", "hosts"),
    ("src", "memory mem_type memory_type mtype source"),
    ("dst", "destination"),
    ("repeat", "iterations iters"),
];

/// The choice that differs from `name` in nothing but its underscores.
fn spelt_like<'a>(name: &str, choices: &[&'a str]) -> Option<&'a str> {
    let letters = |text: &str| text.replace('_', "");
    let wanted = letters(name);
    choices.iter().copied().filter(|it| letters(it) == wanted).min()
}

fn translated<'a>(name: &str, choices: &[&'a str]) -> Option<&'a str> {
    let mut meant = OTHER_NAMES.iter().filter(|(_, others)| others.split(' ').any(|it| it == name));
    spelt_like(name, choices).or_else(|| meant.find_map(|(own, _)| spelt_like(own, choices)))
}

/// MPI has a function for each form of a collective, where collcheck has keys.
fn in_another_form(name: &str, choices: &[&str]) -> Option<String> {
    let forms = [
        (name.strip_prefix('i'), "form=nonblocking"),
        (name.strip_suffix("_init"), "form=persistent"),
        (name.strip_suffix("_c"), "width=64"),
    ];
    let are_collectives = choices.contains(&"bcast");
    let plain = |(stem, key): (Option<&str>, _)| Some((spelt_like(stem?, choices)?, key));
    forms
        .into_iter()
        .find_map(plain)
        .filter(|_| are_collectives)
        .map(|(collective, key)| format!("did you mean `{collective}` with {key}?"))
}

/// The end of a message about the unknown `word`: what it stands for, or the nearest of `choices`, or all of them.
pub fn suggest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.into_iter().collect();
    let lower = word.to_lowercase();
    let whole = Vec::from_iter(lower.split([' ', '-', '_']).filter(|it| !it.is_empty())).join("_");
    let bare = PREFIXES.iter().find_map(|prefix| whole.strip_prefix(prefix)).unwrap_or(&whole);
    let names = [&whole, bare, bare.strip_suffix("_t").unwrap_or(bare), &format!("f_{bare}")];
    let meant = names.into_iter().find_map(|name| translated(name, &choices));
    if let Some(advice) = in_another_form(bare, &choices).filter(|_| meant.is_none()) {
        return advice;
    }
    let scored = choices.iter().map(|&choice| (strsim::jaro(&whole, choice).max(strsim::jaro(bare, choice)), choice));
    let nearest = scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(score, _)| *score > 0.75);
    match meant.or(nearest.map(|(_, choice)| choice)) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None => format!("use one of {}", choices.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use crate::case::{Api, FailureKind, Field, Key, Params};

    #[test]
    fn the_names_of_c_mpi_and_ucc_lead_to_collchecks_own() {
        let meant = [
            (Key::Type, "float=float32 double=float64 MPI_FLOAT=float32 MPI_DOUBLE=float64 UCC_DT_FLOAT64=float64"),
            (Key::Type, "long-double=float128 MPI_LONG_DOUBLE=float128 uint16_t=uint16 MPI_INT64_T=int64 char=int8"),
            (Key::Type, "MPI_INT=int MPI_2INT=two_int MPI_DOUBLE_INT=double_int MPI_C_BOOL=bool size_t=uint64"),
            (Key::Type, "MPI_C_DOUBLE_COMPLEX=float64_complex MPI_DOUBLE_COMPLEX=f_double_complex half=float16"),
            (Key::Type, "MPI_REAL8=f_real8 MPI_INTEGER=f_integer integer=int32 flaot64=float64 MPI_FLAOT32=float32"),
            (Key::Op, "MPI_SUM=sum UCC_OP_BXOR=bxor add=sum *=prod xor=bxor mean=avg MPI_MAXLOC=maxloc"),
            (Key::Collective, "MPI_Allreduce=allreduce UCC_COLL_TYPE_FANIN=fanin broadcast=bcast all-to-all=alltoall"),
            (
                Key::ThreadMode,
                "MPI_THREAD_MULTIPLE=multiple UCC_THREAD_FUNNELED=funneled UCS_THREAD_MODE_MULTI=multiple",
            ),
            (Key::Src, "UCC_MEMORY_TYPE_CUDA_MANAGED=managed gpu=cuda"),
            (Key::Form, "non-blocking=nonblocking async=nonblocking"),
        ];
        for (key, pair) in meant.iter().flat_map(|(key, pairs)| pairs.split(' ').map(move |pair| (*key, pair))) {
            let (theirs, own) = pair.split_once('=').unwrap();
            let refusal = { Params::DEFAULT }.set(key, theirs).unwrap_err();
            assert_eq!(refusal, format!("`{theirs}` is unknown; did you mean `{own}`?"));
        }
        let form = |name| { Params::DEFAULT }.set(Key::Collective, name).unwrap_err();
        assert!(form("MPI_Ibcast").ends_with("`bcast` with form=nonblocking?"));
        assert!(form("MPI_Scan_init").ends_with("`scan` with form=persistent?"));
        assert!(
            Key::read("datatype").unwrap_err().ends_with("`type`?")
                && Key::read("np").unwrap_err().ends_with("`ranks`?")
        );
        assert!(Api::read("ucx").unwrap_err().ends_with("`ucp`?"));
        assert!(FailureKind::read("timeout").unwrap_err().ends_with("`hang`?"));
        assert_eq!(Api::read("nccl").unwrap_err(), "`nccl` is unknown; use one of ucp, ucc, mpi");
    }
}
