# Defects of released libraries. Each has a C program in fixtures/reproducers/ that fails on those releases.
format: 1
defects:
  - id: ucc_self_displacement
    library: ucc
    from: 1.3.0
    suite: [test_allgatherv, test_alltoallv, test_gatherv, test_scatterv, test_asymmetric_memory_v]
    where: {ranks: 1, layout: [gaps, reversed, sparse], in_place: false}
    kinds: [wrong_result, out_of_bounds]
    reason: A one-rank team reads displacements as bytes.
    reproducer: ucc_self_displacement.c

  - id: ucc_timeout_reports_success
    library: ucc
    from: 1.3.0
    suite: test_timeout
    where: {collective: [allreduce, alltoall]}
    kinds: contract
    reason: A collective that times out ends with UCC_OK.
    reproducer: ucc_timeout_reports_success.c

  - id: ucc_empty_collective_has_no_callback
    library: ucc
    from: 1.3.0
    where: {callback: true, count: 0, collective: [allgather, allreduce, alltoall, bcast, gather, reduce, scatter]}
    kinds: contract
    reason: A collective of no elements completes without its completion callback.
    reproducer: ucc_empty_collective_has_no_callback.c

  - id: ucc_user_reduction_lacks_context
    library: ucc
    from: 1.3.0
    where: {callback: true, op: user_sum}
    kinds: contract
    reason: A user reduction is called with a null cb_ctx.
    reproducer: ucc_user_reduction_lacks_context.c
