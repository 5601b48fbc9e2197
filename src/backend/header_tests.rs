//! Checks each size, offset and constant against the headers of the oldest and newest supported releases.

use std::mem::offset_of;
use std::path::Path;
use std::process::Command;

use strum::VariantArray;

use super::mpi::sys::Abi;
use super::{mpi, ucc, ucp};
use crate::calls::mpi::{Constant, type_name};
use crate::calls::{self, Act, Script};
use crate::case::{Api, Collective, Element, Form, Kind, Params, Steps, ThreadMode};
use crate::program::Program;

/// A C expression, and the value that collcheck assumes for it.
type Claim = (String, String);

macro_rules! layouts {
    ($($rust:ty = $c:literal { $($field:ident $(: $member:literal)?),* })+) => {
        vec![$(
            (format!("sizeof({})", $c), size_of::<$rust>().to_string()),
            $((format!("offsetof({}, {})", $c, [$($member,)? stringify!($field)][0]), offset_of!($rust, $field).to_string()),)*
        )+]
    };
}

macro_rules! constants {
    ($prefix:literal: $($name:ident),+) => { [$((format!("{}{}", $prefix, stringify!($name)), $name.to_string())),+] };
}

fn numbered<T: ToString>(prefix: &str, table: &[T], value: fn(u64) -> u64) -> Vec<Claim> {
    (0..)
        .zip(table)
        .map(|(index, it)| (format!("{prefix}{}", it.to_string().to_uppercase()), value(index).to_string()))
        .collect()
}

/// `stack` is a name in `.stacks`, or an absolute prefix.
fn verify(stack: &str, header: &str, claims: &[Claim]) {
    let (prefix, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join(".stacks").join(stack), tempfile::tempdir().unwrap());
    let check = |(c, ours): &Claim| {
        format!("if ((long)({c}) != (long)({ours})) printf(\"{c} is %ld, not {ours}\\n\", (long)({c}));\n")
    };
    let source = format!(
        "#include <stddef.h>\n#include <stdio.h>\n#include <{header}>\nint main(void) {{\n{}}}\n",
        claims.iter().map(check).collect::<String>()
    );
    std::fs::write(folder.path().join("check.c"), source).unwrap();
    let mut compiler = Command::new("cc");
    compiler.current_dir(&folder).arg("check.c").arg("-I").arg(prefix.join("include"));
    assert!(compiler.status().unwrap().success(), "{stack}: ci/test installs it");
    let output = Command::new(folder.path().join("a.out")).output().unwrap();
    assert!(
        output.status.success() && output.stdout.is_empty(),
        "{stack}:\n{}",
        String::from_utf8_lossy(&output.stdout)
    );
}

#[test]
fn ucc_matches_its_headers() {
    use ucc::sys::*;
    let mut claims = layouts! {
        LibParams = "ucc_lib_params_t" { thread_mode, coll_types }
        LibParams = "ucc_lib_attr_t" { thread_mode, coll_types }
        OobColl = "ucc_oob_coll_t" { req_test, req_free, coll_info, n_oob_eps, oob_ep }
        MemMap = "ucc_mem_map_t" { len }
        MemMapParams = "ucc_mem_map_params_t" { n_segments }
        ContextParams = "ucc_context_params_t" { oob, mem_params }
        ContextAttr = "ucc_context_attr_t" { ctx_addr, ctx_addr_len, global_work_buffer_size }
        EpMap = "ucc_ep_map_t" { ep_num, map: "array.map", elem_size: "array.elem_size" }
        TeamParams = "ucc_team_params_t" { flags, ep, ep_range, oob, ep_map }
        TeamAttr = "ucc_team_attr_t" { ep, size }
        BufferInfo = "ucc_coll_buffer_info_t" { count, datatype, mem_type }
        BufferInfoV = "ucc_coll_buffer_info_v_t" { counts, displacements, datatype, mem_type }
        ReduceCbParams = "ucc_reduce_cb_params_t" { src1, src2, dst, n_vectors, count, stride, cb_ctx }
        GenericDtOps = "ucc_generic_dt_ops_t" { flags, contig_size, reduce: "reduce.cb", reduce_ctx: "reduce.cb_ctx" }
        CollArgs = "ucc_coll_args_t" {
            coll_type, src, dst, op, flags, root, tag, global_work_buffer, cb, cb_data: "cb.data", timeout,
            active_set_start: "active_set.start", active_set_stride: "active_set.stride", active_set_size: "active_set.size"
        }
    };
    claims.extend(constants!("UCC_": OK, INPROGRESS, ERR_NOT_SUPPORTED, ERR_NOT_IMPLEMENTED, ERR_TIMED_OUT, LIB_PARAM_FIELD_THREAD_MODE,
        LIB_ATTR_FIELD_THREAD_MODE, LIB_ATTR_FIELD_COLL_TYPES, CONFIG_PRINT_CONFIG, CONTEXT_PARAM_FIELD_OOB,
        CONTEXT_PARAM_FIELD_MEM_PARAMS, CONTEXT_ATTR_FIELD_CTX_ADDR, CONTEXT_ATTR_FIELD_CTX_ADDR_LEN,
        CONTEXT_ATTR_FIELD_WORK_BUFFER_SIZE, TEAM_PARAM_FIELD_EP, TEAM_PARAM_FIELD_EP_RANGE, TEAM_PARAM_FIELD_OOB,
        TEAM_PARAM_FIELD_EP_MAP, TEAM_PARAM_FIELD_ID, TEAM_PARAM_FIELD_FLAGS, TEAM_FLAG_COLL_WORK_BUFFER, TEAM_ATTR_FIELD_EP, TEAM_ATTR_FIELD_SIZE,
        EP_MAP_ARRAY, COLL_ARGS_FIELD_FLAGS, COLL_ARGS_FIELD_TAG, COLL_ARGS_FIELD_CB, COLL_ARGS_FIELD_GLOBAL_WORK_BUFFER,
        COLL_ARGS_FIELD_ACTIVE_SET, COLL_ARGS_FLAG_IN_PLACE, COLL_ARGS_FLAG_PERSISTENT, COLL_ARGS_FLAG_COUNT_64BIT,
        COLL_ARGS_FLAG_DISPLACEMENTS_64BIT, COLL_ARGS_FLAG_TIMEOUT, COLL_ARGS_FLAG_MEM_MAPPED_BUFFERS,
        GENERIC_DT_OPS_FIELD_FLAGS, GENERIC_DT_OPS_FLAG_CONTIG, GENERIC_DT_OPS_FLAG_REDUCE));
    claims.extend(numbered("UCC_COLL_TYPE_", &COLLECTIVES, |index| 1 << index));
    claims.extend(numbered("UCC_DT_", &DATATYPES, |index| index << DATATYPE_SHIFT));
    claims.extend(numbered("UCC_OP_", &OPS, |index| index));
    claims.extend(numbered("UCC_THREAD_", &THREAD_MODES, |index| index));
    let memory_types = MEMORY_TYPES.map(|it| it.to_string().replace("managed", "cuda_managed"));
    claims.extend(numbered("UCC_MEMORY_TYPE_", &memory_types, |index| index));
    let mut newest = claims.clone();
    newest.extend(layouts! { CollArgs = "ucc_coll_args_t" { memory_handles: "src_memh" } });
    newest.extend(constants!("UCC_": COLL_ARGS_FIELD_MEM_MAP_SRC_MEMH, COLL_ARGS_FIELD_MEM_MAP_DST_MEMH,
        COLL_ARGS_FLAG_SRC_MEMH_GLOBAL, COLL_ARGS_FLAG_DST_MEMH_GLOBAL, MEM_MAP_MODE_EXPORT, MEM_MAP_MODE_IMPORT));
    verify("reference", "ucc/api/ucc.h", &newest);
    // Before 1.5 the arguments end where the memory handles begin.
    claims.iter_mut().find(|(c, _)| c == "sizeof(ucc_coll_args_t)").unwrap().1 =
        offset_of!(CollArgs, memory_handles).to_string();
    verify("ucc-1.3.0", "ucc/api/ucc.h", &claims);
}

#[test]
fn ucp_matches_its_headers() {
    use ucp::sys::*;
    /// The fields of a struct that follows a mask, with their C names where those differ.
    macro_rules! after_mask {
        ($($rust:ty = $c:literal { $($($field:ident).+ $(: $member:literal)?),+ })+) => {
            vec![$(
                (format!("sizeof({}) <= {}", $c, size_of::<Leading<$rust>>()), "1".to_owned()),
                $((format!("offsetof({}, {})", $c, [$($member,)? stringify!($($field).+)][0]), (8 + offset_of!($rust, $($field).+)).to_string()),)+
            )+]
        };
    }
    let mut claims = after_mask! {
        EpParams = "ucp_ep_params_t" { address, err_mode, err_handler.cb, err_handler.arg, flags, sockaddr.addr, sockaddr.addrlen, conn_request }
        ListenerParams = "ucp_listener_params_t" { sockaddr, accept_handler.cb, accept_handler.arg, conn_handler.cb, conn_handler.arg }
        MemMap = "ucp_mem_map_params_t" { span.address: "address", span.length: "length", flags }
        Span = "ucp_mem_attr_t" { address, length }
        AmHandler = "ucp_am_handler_param_t" { id, flags, callback.cb: "cb", callback.arg: "arg" }
    };
    let firsts = [
        ("ucp_params_t", "features"),
        ("ucp_lib_attr_t", "max_thread_level"),
        ("ucp_context_attr_t", "request_size"),
        ("ucp_worker_params_t", "thread_mode"),
        ("ucp_worker_attr_t", "thread_mode"),
        ("ucp_listener_attr_t", "sockaddr"),
    ];
    let fits = |name: &str, room: usize| (format!("sizeof({name}) <= {room}"), "1".to_owned());
    for (name, field) in firsts {
        let offset = (format!("offsetof({name}, {field})"), offset_of!(Leading<u32>, first).to_string());
        claims.extend([offset, fits(name, size_of::<Leading<u32>>())]);
    }
    claims.extend(layouts! {
        Span = "ucp_dt_iov_t" { address: "buffer", length }
        TagInfo = "ucp_tag_recv_info_t" { sender_tag, length }
        AmRecvParam = "ucp_am_recv_param_t" { recv_attr, reply_ep }
        PolledEp = "ucp_stream_poll_ep_t" { ep }
        GenericOps = "ucp_generic_dt_ops_t" { start_pack, start_unpack, packed_size, pack, unpack, finish }
    });
    let mut request = layouts! {
        RequestParam = "ucp_request_param_t" { flags, request, cb, datatype, user_data, reply_buffer, memory_type, recv_info, memh }
    };
    request[0] = fits("ucp_request_param_t", size_of::<RequestParam>());
    let mut later = Vec::from_iter(request.pop());
    let listed = |list: &'static [(&str, i64)]| list.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    later.extend(listed(OF_LATER_RELEASES));
    claims.extend(request.into_iter().chain(listed(OF_UCS)).chain(listed(OF_THE_OLDEST)));
    claims.push(fits("ucs_status_t", size_of::<Status>()));
    claims.extend(numbered("UCP_FEATURE_", &FEATURES, |index| 1 << index));
    let modes = THREAD_MODES.map(|it| it.to_string().replace("multiple", "multi"));
    claims.extend(numbered("UCS_THREAD_MODE_", &modes, |index| index));
    let headers = "ucp/api/ucp.h>\n#include <ucs/debug/log_def.h";
    verify("ucx-1.12.1", headers, &claims);
    verify("reference", headers, &[claims, later].concat());
}

/// The C types of each function, which are compared with those of the header's own declaration.
fn mpi_signatures() -> Vec<(String, Vec<String>)> {
    let mut programs = Vec::new();
    for &collective in Collective::VARIANTS.iter().filter(|it| it.exists_in(Api::Mpi)) {
        for (&form, width) in Form::VARIANTS.iter().flat_map(|form| [(form, 32), (form, 64)]) {
            let params = Params { collective, form, width, world: 2, ..Params::DEFAULT };
            programs.extend((width == 32 || collective.carries_data()).then_some((Kind::Collective, params)));
        }
    }
    for verb in ["send", "ssend", "bsend", "rsend", "recv"] {
        let steps = Steps(crate::case::Label::new(&format!("{verb}.i{verb}.{verb}_init")));
        programs.push((Kind::Program, Params { steps, world: 2, ..Params::DEFAULT }));
    }
    let scripts =
        programs.iter().map(|(kind, params)| Script::of(&Program::of(Api::Mpi, *kind, params).unwrap(), 0).unwrap());
    let made = scripts.flat_map(|it| [it.opening, it.body].concat()).flatten().filter_map(|act| match act {
        Act::Call(calls::Call::Mpi(call)) => Some((call.name.into(), call.signature)),
        _ => None,
    });
    let all = std::collections::BTreeSet::from_iter(
        made.chain(mpi::sys::Calls::signatures()).chain(calls::mpi::signatures()),
    );
    assert!(["MPI_Rsend_init", "MPI_Ineighbor_alltoallw_c"].iter().all(|name| all.iter().any(|it| it.0 == *name)));
    all.into_iter().collect()
}

fn mpi_claims(abi: Abi, has: fn(&str) -> bool) -> Vec<Claim> {
    use mpi::constants::*;
    let definitions = (Constant::VARIANTS.iter().map(|&it| (it.to_string(), definition(it))))
        .chain(OPERATIONS.iter().map(|&(op, it)| (op.to_string(), Definition::Handle(it))))
        .chain(DATATYPES.iter().map(|&(element, it)| (type_name(element), Definition::Handle(it))));
    let constants = definitions.map(|(name, definition)| match definition {
        Definition::Handle(Predefined(symbol, mpich, standard)) => {
            (name, [format!("&{symbol}"), (mpich as i32).to_string(), standard.to_string()][abi as usize].clone())
        }
        Definition::Number(values) => (name, values[abi as usize].to_string()),
    });
    let levels = ThreadMode::VARIANTS.iter().map(|&it| (format!("thread_{it}"), thread_level(it, abi).to_string()));
    let mut claims: Vec<Claim> =
        constants.chain(levels).map(|(name, value)| (format!("MPI_{}", name.to_uppercase()), value)).collect();
    claims.extend((abi == Abi::Standard).then(|| ("MPI_FILE_NULL".into(), STANDARD_FILE_NULL.0.to_string())));
    let widths = widths(abi);
    let handle_types = ["Comm", "Datatype", "Errhandler", "Group", "Info", "Message", "Op", "Request"];
    claims.extend(handle_types.map(|name| (format!("sizeof(MPI_{name})"), widths.handle.to_string())));
    claims.extend(["MPI_Aint", "MPI_Count", "MPI_Offset"].map(|name| (format!("sizeof({name})"), "8".into())));
    claims.extend([
        ("MPI_BOTTOM".into(), "0".into()),
        ("MPI_STATUSES_IGNORE == MPI_STATUS_IGNORE && MPI_BSEND_OVERHEAD <= 1024".into(), "1".into()),
        ("sizeof(MPI_Status)".into(), widths.status.to_string()),
        ("offsetof(MPI_Status, MPI_SOURCE)".into(), widths.source.to_string()),
        ("offsetof(MPI_Status, MPI_TAG)".into(), (widths.source + 4).to_string()),
        ("offsetof(MPI_Status, MPI_ERROR)".into(), (widths.source + 8).to_string()),
        (format!("MPI_MAX_LIBRARY_VERSION_STRING <= {MAX_STRING}"), "1".into()),
    ]);
    claims.extend(mpi_signatures().into_iter().filter(|(name, _)| has(name)).map(|(name, types)| {
        let types = if types.is_empty() { "void".into() } else { types.join(", ") };
        (format!("__builtin_types_compatible_p(__typeof__({name}), int ({types}))"), "1".into())
    }));
    claims
}

fn before_mpi_5(function: &str) -> bool {
    function != "MPI_Abi_get_version"
}

fn without_large_counts(function: &str) -> bool {
    before_mpi_5(function) && !function.ends_with("_c")
}

fn before_mpi_4(function: &str) -> bool {
    let is_persistent_collective =
        function.ends_with("_init") && !function.contains("end_") && !function.contains("Recv_");
    without_large_counts(function)
        && !is_persistent_collective
        && !function.contains("_from_group")
        && !function.contains("idup_with")
}

#[test]
fn the_three_mpi_abis_match_their_headers() {
    verify("openmpi-4.1.6", "mpi.h", &mpi_claims(Abi::OpenMpi, before_mpi_4));
    verify("reference", "mpi.h", &mpi_claims(Abi::OpenMpi, without_large_counts));
    verify("mpich-4.3.2", "mpi.h", &mpi_claims(Abi::Mpich, before_mpi_5));
    verify("mpich-5.0.2", "mpi.h", &mpi_claims(Abi::Mpich, |_| true));
    verify("mpich-5.0.2", "mpi_abi.h", &mpi_claims(Abi::Standard, |_| true));
    let mut predefined = Element::VARIANTS.iter().filter(|it| it.exists_in(Api::Mpi) && !it.is_derived());
    assert_eq!(predefined.find(|element| !mpi::constants::DATATYPES.iter().any(|row| row.0 == **element)), None);
}

#[test]
fn the_products_made_from_mpich_match_their_headers() {
    verify("mvapich-4.1", "mpi.h", &mpi_claims(Abi::Mpich, before_mpi_5));
    verify("intelmpi-2021.17.0", "mpi.h", &mpi_claims(Abi::Mpich, before_mpi_5));
    let mut claims = mpi_claims(Abi::Standard, |_| true);
    // The one number in which it departs from the standard, and for which the library is asked.
    claims.iter_mut().find(|(c, _)| c == "MPI_ERRORS_RETURN").unwrap().0 = "MPI_ERRORS_ABORT".into();
    verify("intelmpi-2021.17.0", "mpi_abi.h", &claims);
}

/// The other tests read headers that were configured for x86-64.
#[test]
#[cfg_attr(not(target_arch = "aarch64"), ignore = "ci/parts/aarch64 runs it")]
fn the_mpis_match_their_headers_on_arm64() {
    verify("/usr/lib/aarch64-linux-gnu/openmpi", "mpi.h", &mpi_claims(Abi::OpenMpi, without_large_counts));
    verify("/usr/lib/aarch64-linux-gnu/mpich", "mpi.h", &mpi_claims(Abi::Mpich, before_mpi_5));
}
