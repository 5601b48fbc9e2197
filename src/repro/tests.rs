use super::*;
use crate::case::{Settings, Version};
use crate::evidence::Observation;
use crate::product::{MPICH, UCC, UCX};
use crate::suite::Suites;
use crate::testing::fixture;

fn origin(case: &Case) -> Origin {
    Origin {
        product: [&UCX, &UCC, &MPICH].into_iter().find(|it| it.api == case.api()).unwrap(),
        version: Version(1, 2, 3),
        versions: "some 1.2.3".into(),
        prefix: "/opt/my stack".into(),
        mpicc: "mpicc".into(),
        mpiexec: "mpiexec".into(),
        spread: case.params.spread(),
        hosts: Vec::from_iter((0..case.params.nodes).map(|it| format!("host{it}"))),
        placing: Vec::new(),
        forced: Settings::default(),
        ambient: [("UCX_NOTE".into(), "a */ b".into())].into(),
        skip: None,
        seed: 1,
        timeout_seconds: 30,
    }
}

fn written(name: &str, failure: Option<&Failure>) -> String {
    let case = Suites::load(&[]).unwrap().case(name).unwrap();
    program(&case, &origin(&case), failure).unwrap().replace(&set_up(case.api()), "")
}

#[test]
fn programs_read_as_if_written_for_their_case() {
    let names = [
        "test_mpi_gather.basic/ranks=2/count=1",
        "test_mpi_allreduce.basic/ranks=3/form=persistent/type=uint8/op=max/count=3",
        "test_allgatherv.basic/ranks=3/count=100/layout=gaps",
        "test_ucp_program.mine/ranks=2/steps=send_count5.recv",
    ];
    insta::assert_snapshot!(names.map(|it| written(it, None)).join("\n"));
}

#[test]
fn a_long_program_keeps_only_the_checks_that_failed() {
    let name = "test_mpi_program.mine/ranks=3/steps=dup_t1.dup_t2_t1.dup_t3.allreduce_t2_count9.alltoall_t3_count9.end";
    let crash = Failure::only(Observation::Signal { number: libc::SIGSEGV, phase: None });
    let [whole, short] = [None, Some(&*crash)].map(|it| written(name, it));
    assert!(whole.lines().count() > 60 && whole.contains("EXPECT(recvbuf1[i], result"), "{whole}");
    assert!(short.lines().count() <= ROOM && short.contains("MPI_Alltoall(") && !short.contains("EXPECT"), "{short}");
}

#[test]
fn text_stays_text() {
    assert_eq!(string_literal("a\"b\\\n"), r#""a\042b\134\012""#);
}

#[test]
fn every_listed_reproducer_is_short() {
    let sources = std::fs::read_dir(fixture("reproducers")).unwrap().map(|it| it.unwrap().path());
    let long = Vec::from_iter(sources.filter(|it| std::fs::read_to_string(it).unwrap().lines().count() > 60));
    assert!(long.is_empty(), "{long:?}");
}
