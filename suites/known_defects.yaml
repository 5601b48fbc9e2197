# Defects of released libraries, one entry for each cause, and a second where a part of its cases fails in other kinds.
# Each has a C program in fixtures/reproducers/.
# `seen_in` lists the releases on which that program fails, `from` is the first of them, and `fixed_in` is the next
# release at hand after the last. `ci/test --all defects` checks the three, and that `workaround` makes the program pass.
# Damage to the heap can show as any of crash, wrong_result, out_of_bounds and hang, and in a later case.
format: 1
anchors:
  - &derived [contiguous, vector, indexed, struct, padded, lower_bound, negative_bound, absolute, wide, nested, subarray, with_empty]
  - &persistent_collectives [barrier_init, bcast_init, "*gather*_init", "*scatter*_init", "*alltoall*_init", "*reduce_init", "*scan_init"]
defects:
  - id: ucc_self_displacement
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where:
      collective: [allgatherv, alltoallv, gatherv, scatterv]
      ranks: 1
      layout: [gaps, reversed, sparse]
      count: 1..
      in_place: false
      type: [int16, int32, int64, int128, uint16, uint32, uint64, uint128, float16, bfloat16, float32, float64, float128, float32_complex, float64_complex, float128_complex, contiguous]
    kinds: [wrong_result, out_of_bounds]
    reason: A one-rank team reads displacements as bytes.
    reproducer: ucc_self_displacement.c

  - id: ucc_timeout_reports_success
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    suite: test_timeout
    where: {collective: [allgather, allgatherv, allreduce, alltoall]}
    kinds: [contract]
    reason: A collective that times out ends with UCC_OK.
    reproducer: ucc_timeout_reports_success.c

  - id: ucc_schedule_ignores_timeout
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    suite: test_timeout
    where:
      - {collective: [reduce_scatter, reduce_scatterv]}
      - {collective: allreduce, bytes: 4Ki..}
    kinds: [hang]
    reason: When a collective of several tasks times out, ucc_context_progress says so, but the request stays in progress.
    reproducer: ucc_schedule_ignores_timeout.c

  - id: ucc_empty_collective_has_no_callback
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where: {callback: true, count: 0, collective: [allgather, allreduce, alltoall, bcast, gather, reduce, scatter]}
    kinds: [contract]
    reason: A collective of no elements completes without its completion callback.
    reproducer: ucc_empty_collective_has_no_callback.c

  - id: ucc_user_reduction_lacks_context
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where: {callback: true, op: user_sum}
    kinds: [contract]
    reason: A user reduction is called with a null cb_ctx.
    reproducer: ucc_user_reduction_lacks_context.c

  - id: ucc_knomial_allreduce_user_reduction
    library: ucc
    from: 1.5.0
    seen_in: [1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where:
      - {collective: allreduce, op: user_sum, algorithm: [default, rab, split_rail, dbt, ring], bytes: 1..4Ki}
      - {collective: allreduce, op: user_sum, algorithm: knomial}
    kinds: [crash]
    reason: The knomial allreduce gives a user reduction an array of pointers as src1, and a null src2.
    workaround: UCC_TL_UCP_TUNE=allreduce:@sra_knomial:inf
    reproducer: ucc_knomial_allreduce_user_reduction.c

  - id: ucc_failed_receive_reports_success
    library: ucc
    from: 1.8.0
    seen_in: [1.8.0, 1.9.0]
    # The peers of these cases die of ucc_knomial_allreduce_user_reduction.
    where: {collective: allreduce, op: user_sum, algorithm: knomial, bytes: 8Ki..}
    kinds: [wrong_result]
    reason: A collective whose receive has failed, since its peer died, ends with UCC_OK and wrong data.
    reproducer: ucc_failed_receive_reports_success.c

  - id: ucc_pipelined_allreduce_overrun
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    suite: test_allreduce
    where:
      - {algorithm: sra_knomial, tuning: [few_fragments, many_fragments], in_place: false, ranks: [4, 8], count: 3}
      - {algorithm: sra_knomial, tuning: [few_fragments, many_fragments], in_place: false, ranks: 9, count: 5}
    kinds: [out_of_bounds]
    reason: A pipelined sra_knomial allreduce of a few elements in unequal fragments writes past the end of the destination.
    reproducer: ucc_pipelined_allreduce_overrun.c

  - id: ucc_hybrid_alltoallv_in_place
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    suite: test_alltoallv
    where: {algorithm: [hybrid, node_split.hybrid], in_place: true}
    kinds: [crash]
    reason: The hybrid alltoallv accepts an in-place call, and crashes on the source that it should ignore.
    reproducer: ucc_hybrid_alltoallv_in_place.c

  - id: ucc_persistent_one_sided_alltoall
    library: ucc
    from: 1.6.0
    seen_in: [1.6.0, 1.7.0, 1.8.0, 1.9.0]
    suite: test_one_sided
    where: {collective: alltoall, form: persistent}
    kinds: [hang]
    reason: A persistent one-sided alltoall hangs.
    reproducer: ucc_persistent_one_sided_alltoall.c

  - id: ucc_allreduce_differs_by_rank
    library: ucc
    from: 1.3.0
    fixed_in: 1.5.0
    seen_in: [1.3.0, 1.4.4]
    suite: test_allreduce
    where: {data: cancel}
    kinds: [wrong_result]
    reason: The ranks of an allreduce add floats in different orders, and so get different bits.
    workaround: UCC_TL_UCP_ALLREDUCE_KN_RADIX=2
    reproducer: ucc_allreduce_differs_by_rank.c
    url: https://github.com/openucx/ucc/pull/1145

  - id: ucc_worker_failure_double_free
    library: ucc
    from: 1.3.0
    fixed_in: 1.4.4
    seen_in: [1.3.0]
    suite: test_context
    scenario: worker_failure
    kinds: [crash]
    reason: UCC frees its UCP configuration twice when it cannot create a worker.
    reproducer: ucc_worker_failure_double_free.c

  - id: ucc_asymmetric_v_copies_counts_as_bytes
    library: ucc
    from: 1.8.0
    seen_in: [1.8.0]
    where:
      - {collective: [gatherv, scatterv], type: [int32, float64], src: [host, pinned], dst: [cuda, managed]}
      - {collective: [gatherv, scatterv], type: [int32, float64], src: cuda, dst: [host, pinned, managed]}
      - {collective: [gatherv, scatterv], type: [int32, float64], src: managed, dst: [host, pinned, cuda]}
    kinds: [wrong_result]
    reason: A gatherv or scatterv between two memory types copies as many bytes as it has elements.
    reproducer: ucc_asymmetric_v_copies_counts_as_bytes.c

  - id: ucc_reduce_count_overflow
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where: {collective: [reduce, allreduce], count: 4Gi..}
    kinds: [wrong_result]
    reason: A reduce or allreduce of more than 2^32 elements leaves half of its result wrong.
    reproducer: ucc_reduce_count_overflow.c

  - id: openmpi_self_alltoallw_displacement
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    suite: test_mpi_alltoallw
    where: {ranks: 1, form: blocking, layout: [gaps, reversed], in_place: false, count: 1..}
    kinds: [wrong_result, out_of_bounds]
    reason: A one-rank alltoallw multiplies its byte displacements by the extent.
    reproducer: openmpi_self_alltoallw_displacement.c

  - id: openmpi_offset_is_unsigned
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {type: offset, op: [max, min], ranks: 2.., count: 1..}
    kinds: [wrong_result]
    reason: MPI_MAX and MPI_MIN compare MPI_OFFSET as unsigned.
    reproducer: openmpi_offset_is_unsigned.c

  - id: openmpi_ring_allreduce_lower_bound
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    suite: test_mpi_allreduce
    where:
      - {type: [lower_bound, negative_bound], op: user_sum, form: blocking, algorithm: [ring, segmented_ring], ranks: 2..}
      - {type: [lower_bound, negative_bound], op: user_sum, form: blocking, algorithm: default, count: 128.., ranks: 2..}
      - {type: [lower_bound, negative_bound], op: user_sum, component: han, algorithm: simple, count: 128.., nodes: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The ring allreduce ignores a type's lower bound in its scratch buffers.
    workaround: OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_allreduce_algorithm=recursive_doubling
    reproducer: openmpi_ring_allreduce_lower_bound.c

  - id: openmpi_nonblocking_reduce_lower_bound
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {collective: reduce, ranks: 3.., type: [lower_bound, negative_bound, subarray], form: [nonblocking, persistent], op: user_sum, count: 1..}
      - {collective: reduce, ranks: 2, in_place: true, type: [lower_bound, negative_bound, subarray], form: [nonblocking, persistent], op: user_sum, count: 1..}
      - {collective: allreduce, span: [even, unequal, lone], type: [lower_bound, negative_bound], form: blocking, algorithm: [default, intra], op: user_sum, count: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The nonblocking chain and Rabenseifner reduce ignore a type's lower bound in their scratch buffer.
    workaround: OMPI_MCA_coll_libnbc_ireduce_algorithm=binomial
    reproducer: openmpi_nonblocking_reduce_lower_bound.c

  - id: openmpi_nonblocking_allreduce_negative_bound
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    suite: test_mpi_allreduce
    where: {type: negative_bound, form: [nonblocking, persistent], algorithm: [ring, rabenseifner], ranks: 2.., count: 1..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The nonblocking ring allreduce, which Rabenseifner's falls back to, writes before its scratch buffer for a negative lower bound.
    reproducer: openmpi_nonblocking_allreduce_negative_bound.c

  - id: openmpi_sm_reduce_lower_bound
    library: openmpi
    from: 4.1.1
    fixed_in: 6.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11]
    where: {component: sm, type: lower_bound, collective: [allreduce, reduce, reduce_scatter, reduce_scatter_block], ranks: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The sm component's reduce ignores a type's lower bound.
    reproducer: openmpi_sm_reduce_lower_bound.c

  - id: openmpi_in_place_ialltoall_empty_rank
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    suite: [test_mpi_alltoallv, test_mpi_alltoallw]
    where: {form: [nonblocking, persistent], ranks: 2.., in_place: true, layout: empty}
    kinds: [hang]
    reason: A rank whose blocks are all empty leaves a nonblocking in-place alltoallv or alltoallw early, so that or the next collective hangs.
    reproducer: openmpi_in_place_ialltoall_empty_rank.c

  - id: openmpi_in_place_ialltoall_overwrites
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    suite: [test_mpi_alltoallv, test_mpi_alltoallw]
    where: {form: [nonblocking, persistent], ranks: 4.., in_place: true, layout: empty, count: 1..}
    kinds: [wrong_result]
    reason: Next to an empty block, a nonblocking in-place alltoallv or alltoallw receives into a block that it is still sending.
    reproducer: openmpi_in_place_ialltoall_overwrites.c

  - id: openmpi_in_place_alltoall_last_gap
    library: openmpi
    from: 4.1.1
    fixed_in: 4.1.2
    seen_in: [4.1.1]
    suite: [test_mpi_alltoallv, test_mpi_alltoallw]
    where: {form: blocking, ranks: 3.., in_place: true, layout: empty, type: [lower_bound, negative_bound, absolute, subarray]}
    kinds: [crash]
    reason: An in-place alltoallv or alltoallw takes its scratch buffer's lower bound from the last block, which has none if it is empty.
    reproducer: openmpi_in_place_alltoall_last_gap.c

  - id: openmpi_in_place_alltoallv_uneven
    library: openmpi
    from: 4.1.2
    fixed_in: 4.1.3
    seen_in: [4.1.2]
    suite: test_mpi_alltoallv
    where: {form: blocking, ranks: 2.., in_place: true, layout: [uneven, empty]}
    kinds: [wrong_result, hang]
    reason: An in-place alltoallv sizes its scratch buffer by the rank's own block, and not by the largest. With an empty one the rank leaves at once.
    reproducer: openmpi_in_place_alltoallv_uneven.c
    url: https://github.com/open-mpi/ompi/pull/10066

  - id: openmpi_bottom_taken_for_in_place
    library: openmpi
    from: 4.1.1
    fixed_in: 4.1.3
    seen_in: [4.1.1, 4.1.2]
    where:
      collective: [allgather, allgatherv, alltoall, alltoallv, alltoallw, gather, gatherv, scatter, scatterv]
      form: [nonblocking, persistent]
      type: absolute
      flat: [none, odd_ranks]
      in_place: false
    kinds: [wrong_result, error_status]
    reason: A nonblocking collective takes a call with MPI_BOTTOM for both buffers to be in place.
    reproducer: openmpi_bottom_taken_for_in_place.c
    url: https://github.com/open-mpi/ompi/pull/9651

  - id: openmpi_periodic_neighbours_swapped
    library: openmpi
    from: 4.1.1
    fixed_in: 6.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11]
    suite: [test_mpi_neighbor_alltoall, test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where:
      - {form: [nonblocking, persistent], topology: ring, ranks: [1, 2]}
      - {form: [nonblocking, persistent], topology: torus, ranks: [1..8, 10, 11, 13, 14]}
    kinds: [wrong_result, error_status, out_of_bounds, hang]
    reason: Nonblocking neighbour alltoalls swap the two blocks of a periodic dimension of size 1 or 2.
    reproducer: openmpi_periodic_neighbours_swapped.c
    url: https://github.com/open-mpi/ompi/pull/14416

  - id: openmpi_inter_ibarrier_leaves_early
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {collective: barrier, via: inter, form: [nonblocking, persistent], ranks: 4..}
    kinds: [contract]
    reason: A nonblocking barrier on an intercommunicator completes before the whole other group has entered.
    reproducer: openmpi_inter_ibarrier_leaves_early.c

  - id: openmpi_inter_v_collectives_mix_types
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {collective: [allgatherv, gatherv, scatterv], via: inter, form: blocking, flat: [send, recv, odd_ranks], type: [contiguous, vector, indexed, lower_bound, negative_bound]}
    kinds: [crash, error_status, wrong_result, hang]
    reason: On an intercommunicator the v collectives read one rank's counts with another rank's type.
    workaround: OMPI_MCA_coll=^inter
    reproducer: openmpi_inter_v_collectives_mix_types.c

  - id: openmpi_segmented_bcast_mixes_types
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    suite: [test_mpi_bcast, test_mpi_allgather]
    where:
      - {flat: [send, recv, odd_ranks], ranks: 2.., tuning: few_fragments, bytes: 40000.., type: [contiguous, vector, indexed, lower_bound, negative_bound]}
      - {flat: [send, recv, odd_ranks], ranks: 2.., tuning: many_fragments, bytes: 96.., type: [contiguous, vector, indexed, lower_bound, negative_bound]}
      - {flat: [send, recv, odd_ranks], ranks: 2.., count: 1.., algorithm: [scatter_allgather, scatter_allgather_ring, split_binary_tree], type: [contiguous, vector, indexed, lower_bound, negative_bound]}
      - {flat: [send, recv, odd_ranks], ranks: 2.., count: 1.., component: libnbc, algorithm: chain, type: [contiguous, vector, indexed, lower_bound, negative_bound]}
    kinds: [wrong_result, out_of_bounds, error_status, hang]
    reason: A bcast that splits its data does so by each rank's own type, so matching signatures of different types disagree.
    reproducer: openmpi_segmented_bcast_mixes_types.c
    url: https://github.com/open-mpi/ompi/issues/1763

  - id: openmpi_sparbit_uses_send_count
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {collective: allgather, algorithm: sparbit, ranks: 2.., count: 1.., in_place: true}
      - {collective: allgather, algorithm: sparbit, ranks: 2.., count: 1.., flat: [send, recv], type: [contiguous, vector, indexed, lower_bound, negative_bound]}
      - {collective: allgatherv, algorithm: sparbit, ranks: 2.., in_place: false, flat: [send, recv], type: [contiguous, vector, indexed, lower_bound, negative_bound]}
    kinds: [wrong_result, crash, error_status, out_of_bounds, hang]
    reason: The sparbit allgather(v) uses the send count with the receive type, even in place, where it must ignore that count.
    reproducer: openmpi_sparbit_uses_send_count.c

  - id: openmpi_basic_exscan_one_rank
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    suite: test_mpi_exscan
    where: {component: basic, ranks: 1, count: 1..}
    kinds: [crash]
    reason: The basic component's exscan aborts on one rank.
    reproducer: openmpi_basic_exscan_one_rank.c

  - id: openmpi_ucc_falls_back_on_some_ranks
    library: openmpi
    from: 5.0.6
    seen_in: [5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      component: ucc
      collective: [allgather, allgatherv, alltoall, alltoallv, bcast, gather, gatherv, scatter, scatterv]
      ranks: 2..
      flat: [send, recv, odd_ranks]
    kinds: [hang]
    reason: The ucc component hands a call to another component only on the ranks that have a derived type.
    reproducer: openmpi_ucc_falls_back_on_some_ranks.c
    url: https://github.com/open-mpi/ompi/pull/13656

  - id: openmpi_ucc_empty_nonblocking
    library: openmpi
    from: 5.0.6
    seen_in: [5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {component: ucc, count: 0, form: nonblocking}
    kinds: [hang]
    reason: A nonblocking collective of no elements never completes in the ucc component, since UCC omits the callback (ucc_empty_collective_has_no_callback).
    reproducer: openmpi_ucc_empty_nonblocking.c

  - id: openmpi_unsigned_long_is_signed
    library: openmpi
    from: 4.1.2
    fixed_in: 4.1.5
    seen_in: [4.1.2, 4.1.3, 4.1.4]
    where: {type: unsigned_long, op: [max, min], ranks: 2.., count: 1..}
    kinds: [wrong_result]
    reason: MPI_MAX and MPI_MIN compare MPI_UNSIGNED_LONG as signed.
    reproducer: openmpi_unsigned_long_is_signed.c
    url: https://github.com/open-mpi/ompi/issues/10525

  - id: openmpi_reduce_scatter_total_overflow
    library: openmpi
    from: 4.1.1
    fixed_in: 6.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11]
    where:
      - {collective: reduce_scatter, form: blocking, layout: packed, count: 1Gi..}
      - {collective: reduce_scatter, form: blocking, layout: single, count: 2Gi-1..}
    kinds: [error_status]
    reason: A blocking reduce_scatter fails when its counts add up to more than INT_MAX.
    reproducer: openmpi_reduce_scatter_total_overflow.c

  - id: openmpi_adapt_count_overflow
    library: openmpi
    from: 4.1.1
    fixed_in: 6.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11]
    where:
      - {component: adapt, collective: bcast, count: 1Gi+1..}
      - {component: adapt, collective: allreduce, form: blocking, count: 1Gi+1..}
      - {component: adapt, collective: allgather, count: 512Mi+1..}
      - {component: adapt, collective: reduce, count: 2Gi-1}
    kinds: [hang]
    reason: The adapt component overflows an int when it rounds a count above 2^30 up to whole segments.
    reproducer: openmpi_adapt_count_overflow.c
    url: https://github.com/open-mpi/ompi/issues/10221

  - id: mpich_release_gather_lower_bound
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    suite: [test_mpi_reduce, test_mpi_allreduce]
    where:
      - {collective: reduce, type: [lower_bound, negative_bound, subarray], op: user_sum, form: blocking, ranks: 2.., count: 1.., algorithm: default}
      - {collective: allreduce, type: lower_bound, op: user_sum, form: blocking, ranks: 2.., count: 256.., algorithm: default}
      - {collective: allreduce, type: negative_bound, op: user_sum, form: blocking, ranks: 2.., count: 1.., algorithm: default}
      - {type: [lower_bound, negative_bound], op: user_sum, form: blocking, ranks: 2.., count: 1.., algorithm: release_gather}
      - {type: [lower_bound, negative_bound], op: user_sum, count: 1.., component: composition, algorithm: ["1", "2"], nodes: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The shared-memory reduce and allreduce, which a warm communicator turns to, ignore a type's lower bound.
    workaround: MPIR_CVAR_DEVICE_COLLECTIVES=none
    reproducer: mpich_release_gather_lower_bound.c

  - id: mpich_gather_pair_type
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 5.0.0, 5.0.1, 5.0.2]
    suite: [test_mpi_gather, test_mpi_allgather]
    where:
      - {collective: gather, type: double_int, count: 257.., ranks: 7..}
      - {collective: allgather, type: double_int, count: 513.., ranks: 12.., via: inter}
      - {collective: gather, type: [double_int, short_int, long_int], bytes: 8000.., ranks: 4..}
      - {collective: gather, type: [short_int, long_int], bytes: 3Ki.., ranks: 7..}
      - {collective: gather, type: float128_complex, root: 1.., count: 256.., ranks: 4..}
      - {collective: gather, type: struct, root: 1.., count: 257.., ranks: 4.., nodes: 2..}
      - {collective: gather, type: float128_complex, root: 1.., count: 128.., ranks: 7..}
    kinds: [wrong_result, error_status]
    reason: A large gather of a pair type, or of long double complex, loses elements or calls its type invalid.
    workaround: MPIR_CVAR_GATHER_VSMALL_MSG_SIZE=2147483647
    reproducer: mpich_gather_pair_type.c

  - id: mpich_ring_allgatherv_mixes_types
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    suite: test_mpi_allgatherv
    where: {flat: odd_ranks, count: 2049.., ranks: 2.., type: [contiguous, vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
    kinds: [crash, error_status, hang, wrong_result]
    reason: A large allgatherv cuts its blocks by each rank's own type, so matching signatures of different types disagree.
    workaround: MPIR_CVAR_ALLGATHERV_PIPELINE_MSG_SIZE=0
    reproducer: mpich_ring_allgatherv_mixes_types.c

  - id: mpich_persistent_gather_stale
    library: mpich
    from: 4.0.2
    fixed_in: 4.2.3
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2]
    where:
      - {collective: gather, form: persistent, in_place: false, count: 1..}
      - {collective: gather, form: persistent, in_place: true, ranks: 2.., bytes: 1..1Ki}
      - {collective: allgather, form: persistent, via: inter, count: 1..}
    kinds: [wrong_result]
    reason: A persistent gather, also within an intercommunicator's allgather, sends the data that the source held at init.
    reproducer: mpich_persistent_gather_stale.c
    url: https://github.com/pmodels/mpich/pull/7081

  - id: mpich_in_place_reduce_crash
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.2
    seen_in: [4.0.2, 4.1.1]
    suite: test_mpi_reduce
    where: {form: blocking, in_place: true, root: 1.., bytes: 2Ki..}
    kinds: [crash]
    reason: A large in-place reduce to a root other than 0 crashes.
    workaround: MPIR_CVAR_DEVICE_COLLECTIVES=none
    reproducer: mpich_in_place_reduce_crash.c
    url: https://github.com/pmodels/mpich/issues/6540

  - id: mpich_pack_pair_type
    library: mpich
    from: 4.0.2
    fixed_in: 5.0.0
    seen_in: [4.0.2, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2]
    where:
      - {collective: scatter, type: double_int, count: 2049.., ranks: 2..}
      - {collective: [alltoall, alltoallv, alltoallw], type: double_int, count: 2049.., ranks: 2.., in_place: true}
    kinds: [wrong_result, error_status, hang]
    reason: A large scatter or in-place alltoall of MPI_DOUBLE_INT loses elements, or calls its type invalid.
    reproducer: mpich_pack_pair_type.c

  - id: mpich_one_rank_torus
    library: mpich
    from: 4.0.2
    fixed_in: 5.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1]
    suite: [test_mpi_neighbor_alltoall, test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where: {topology: torus, ranks: 1}
    kinds: [wrong_result]
    reason: Neighbour alltoalls mix up the dimensions of a periodic grid of one rank.
    reproducer: mpich_one_rank_torus.c
    url: https://github.com/pmodels/mpich/pull/7945

  - id: mpich_unsigned_is_signed
    library: mpich
    from: 4.0.2
    fixed_in: 4.0.3
    seen_in: [4.0.2]
    where: {op: [max, min], type: [uint8, uint16, uint32, uint64, unsigned_char, unsigned_short, unsigned, unsigned_long, unsigned_long_long], ranks: 2..}
    kinds: [wrong_result]
    reason: Where yaksa does the reduction, as in Debian 12's build, MPI_MAX and MPI_MIN compare unsigned integers as signed.
    workaround: MPIR_CVAR_ENABLE_YAKSA_REDUCTION=0
    reproducer: mpich_unsigned_is_signed.c
    url: https://github.com/pmodels/mpich/issues/6083

  - id: mpich_persistent_allgather
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    where: {collective: allgather, form: persistent, via: [default, dup, split, create], ranks: [1, 2, 4, 8, 16]}
    kinds: [wrong_result, error_status, crash, out_of_bounds, hang]
    reason: A persistent allgather on a power of two of ranks goes wrong when it is started again.
    workaround: MPIR_CVAR_IALLGATHER_INTRA_ALGORITHM=sched_ring
    reproducer: mpich_persistent_allgather.c

  - id: mpich_self_allgatherv_displacement
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    suite: test_mpi_allgatherv
    where: {ranks: 1, layout: [gaps, reversed], in_place: false, form: [blocking, nonblocking], count: 1..}
    kinds: [wrong_result, out_of_bounds]
    reason: A one-rank allgatherv ignores its displacement.
    reproducer: mpich_self_allgatherv_displacement.c
    url: https://github.com/pmodels/mpich/pull/6374

  - id: mpich_in_place_ialltoallw
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    suite: test_mpi_alltoallw
    where: {in_place: true, form: [nonblocking, persistent], ranks: 2.., count: 1..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A nonblocking in-place alltoallw goes wrong when the peers' types differ.
    reproducer: mpich_in_place_ialltoallw.c
    url: https://github.com/pmodels/mpich/pull/6405

  - id: mpich_neighbor_alltoallw_degrees
    library: mpich
    from: 4.0.2
    fixed_in: 4.0.3
    seen_in: [4.0.2]
    suite: test_mpi_neighbor_alltoallw
    where:
      - {topology: dist_graph, ranks: 4..}
      - {team: [adjacent e*, dist_graph e*]}
    kinds: [wrong_result, error_status, crash, out_of_bounds, hang]
    reason: A neighbour alltoallw goes wrong on a rank with more sources than destinations, or fewer.
    reproducer: mpich_neighbor_alltoallw_degrees.c
    url: https://github.com/pmodels/mpich/pull/6250

  - id: mpich_persistent_scatter
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1]
    where:
      - {collective: scatter, form: persistent, ranks: 2.., count: 1..}
      - {collective: reduce_scatter_block, via: inter, form: persistent, ranks: 3.., count: 1..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A persistent scatter, also within an intercommunicator's reduce_scatter_block, keeps a stale count when it is started again.
    reproducer: mpich_persistent_scatter.c
    url: https://github.com/pmodels/mpich/pull/7550

  - id: mpich_allgather_extent_overflow
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    suite: test_mpi_big_count
    where: {collective: allgather, type: wide, offset: 1Gi..}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: An allgather keeps the offset of a block in an int.
    reproducer: mpich_allgather_extent_overflow.c

  - id: mpich_periodic_neighbours_swapped
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    suite: [test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where:
      - {topology: ring, ranks: [1, 2]}
      - {topology: torus, ranks: [1..8, 10, 11, 13, 14]}
    kinds: [wrong_result, error_status]
    reason: Neighbour alltoallv and alltoallw swap the two blocks of a periodic dimension of size 1 or 2.
    reproducer: mpich_periodic_neighbours_swapped.c
    url: https://github.com/pmodels/mpich/pull/5777

  - id: mpich_periodic_neighbours_hang
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    suite: test_mpi_neighbor_alltoallv
    where:
      - {topology: torus, ranks: 4, layout: uneven, type: [vector, indexed], count: 17..4099}
      - {topology: torus, ranks: 4, layout: empty, type: [struct, padded], count: 17..4099}
      - {topology: ring, ranks: 2, layout: uneven, type: struct, count: 513}
    kinds: [hang]
    reason: A neighbour alltoallv never ends where swapped blocks differ in length and have a type with holes.
    reproducer: mpich_periodic_neighbours_hang.c

  - id: mpich_inter_reduce_null_buffer
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    where: {collective: reduce, via: inter, count: 1..}
    kinds: [error_status]
    reason: A reduce on an intercommunicator refuses null for a buffer that it must ignore.
    reproducer: mpich_inter_reduce_null_buffer.c

  - id: mpich_sched_auto_does_nothing
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {algorithm: sched_auto}
    kinds: [wrong_result, contract, crash]
    reason: With sched_auto asked for by name, a nonblocking collective completes without doing anything, or fails an assertion.
    reproducer: mpich_sched_auto_does_nothing.c

  - id: mpich_brucks_lower_bound
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: [allgather, allgatherv, alltoall], algorithm: [k_brucks, tsp_brucks], type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The radix-k Bruck algorithms corrupt the heap for a type with a lower bound.
    reproducer: mpich_brucks_lower_bound.c

  - id: mpich_tsp_exchange_lower_bound
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {collective: [allgather, allgatherv, alltoall], algorithm: tsp_ring, type: [lower_bound, negative_bound, absolute]}
      - {collective: alltoall, algorithm: tsp_scattered, type: [lower_bound, negative_bound]}
      - {collective: [alltoallv, alltoallw], algorithm: tsp_inplace, type: [lower_bound, negative_bound]}
      - {collective: [gather, scatter], algorithm: tsp_tree, type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tsp algorithms that move data through a scratch buffer corrupt the heap for a type with a lower bound.
    reproducer: mpich_tsp_exchange_lower_bound.c

  - id: mpich_tsp_reduction_lower_bound
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {collective: allreduce, algorithm: [tsp_recexch_single_buffer, tsp_recexch_multiple_buffer, tsp_recexch_reduce_scatter_recexch_allgatherv, tsp_ring], type: [lower_bound, negative_bound]}
      - {collective: [reduce_scatter, reduce_scatter_block], algorithm: tsp_recexch, type: [lower_bound, negative_bound]}
      - {collective: scan, algorithm: tsp_recursive_doubling, type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tsp reductions corrupt the heap for a type with a lower bound.
    reproducer: mpich_tsp_reduction_lower_bound.c

  - id: mpich_forced_allreduce_lower_bound
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: allreduce, algorithm: [tree, ring, recexch, k_reduce_scatter_allgather], type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tree, ring and recursive-exchange allreduce corrupt the heap for a type with a lower bound.
    reproducer: mpich_forced_allreduce_lower_bound.c

  - id: mpich_recexch_allgather_mixes_types
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {collective: allgather, algorithm: [recexch_doubling, recexch_halving, tsp_recexch_doubling, tsp_recexch_halving], flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound], count: 1..}
      - {collective: allgatherv, algorithm: [tsp_recexch_doubling, tsp_recexch_halving], flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound], layout: [packed, uneven, empty]}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: The recursive-exchange allgather(v) reads the source with the receive type.
    reproducer: mpich_recexch_allgather_mixes_types.c

  - id: mpich_brucks_allgatherv_displacements
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: allgatherv, algorithm: tsp_brucks, layout: [gaps, reversed, sparse], count: 1..}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: The tsp_brucks allgatherv ignores its displacements.
    reproducer: mpich_brucks_allgatherv_displacements.c

  - id: mpich_brucks_alltoall_mixes_types
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: alltoall, algorithm: [k_brucks, tsp_brucks], flat: odd_ranks, type: [vector, padded, lower_bound, negative_bound], ranks: 2.., count: 1..}
    kinds: [wrong_result]
    reason: The radix-k Bruck alltoall sends the holes of a type, so ranks with different types disagree.
    reproducer: mpich_brucks_alltoall_mixes_types.c

  - id: mpich_ring_alltoall_mixes_types
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: alltoall, algorithm: tsp_ring, flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound, indexed, nested, with_empty], count: 1..}
    kinds: [wrong_result, out_of_bounds]
    reason: The tsp_ring alltoall misplaces blocks when its send and receive types differ in extent.
    reproducer: mpich_ring_alltoall_mixes_types.c

  - id: mpich_recexch_barrier_leaves_early
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: barrier, algorithm: tsp_recexch, ranks: 5..}
    kinds: [contract]
    reason: The tsp_recexch barrier can complete before every rank has entered, where the ranks are no power of its radix.
    reproducer: mpich_recexch_barrier_leaves_early.c

  - id: mpich_scatterv_ibcast_root
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: bcast, algorithm: [tsp_scatterv_recexch_allgatherv, tsp_scatterv_ring_allgatherv], root: 1.., count: 1..}
    kinds: [error_status, wrong_result, out_of_bounds, crash]
    reason: The tsp_scatterv bcasts mix up real and root-relative ranks when the root is not 0.
    reproducer: mpich_scatterv_ibcast_root.c

  - id: mpich_scatterv_ibcast_hangs
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: bcast, algorithm: tsp_scatterv_recexch_allgatherv, ranks: 5, root: 1, form: persistent, type: negative_bound, count: 33, in_flight: 3}
    kinds: [hang]
    reason: A tsp_scatterv bcast whose root is not 0 can hang after another one that ended well.
    reproducer: mpich_scatterv_ibcast_hangs.c

  - id: mpich_pipelined_bcast_mixes_types
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: bcast, algorithm: [tsp_tree, tsp_ring, tsp_smp, tree, pipelined_tree], flat: odd_ranks, ranks: 2.., bytes: 384.., tuning: [few_fragments, many_fragments], type: [contiguous, vector, indexed, lower_bound, negative_bound]}
    kinds: [error_status, wrong_result, hang]
    reason: A pipelined bcast cuts its data by each rank's own type, so matching signatures of different types disagree.
    reproducer: mpich_pipelined_bcast_mixes_types.c

  - id: mpich_tree_igather_one_rank
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: gather, algorithm: tsp_tree, ranks: 1, in_place: false, count: 1..}
    kinds: [wrong_result]
    reason: The tsp_tree gather copies nothing on one rank.
    reproducer: mpich_tree_igather_one_rank.c

  - id: mpich_noncommutative_reduce_scatter_unchecked
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {collective: reduce_scatter, algorithm: [noncommutative, sched_noncommutative], ranks: 2.., layout: [uneven, empty]}
      - {collective: reduce_scatter, algorithm: noncommutative, ranks: [3, 5..7]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The noncommutative reduce_scatter needs equal blocks and a power of two of ranks, but does not fall back without them.
    reproducer: mpich_noncommutative_reduce_scatter_unchecked.c

  - id: mpich_recexch_reduce_scatter_one_rank
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: [reduce_scatter, reduce_scatter_block], algorithm: tsp_recexch, ranks: 1, form: persistent}
    kinds: [crash]
    reason: A persistent tsp_recexch reduce-scatter crashes on one rank.
    reproducer: mpich_recexch_reduce_scatter_one_rank.c

  - id: mpich_noncommutative_reduce_scatter_holes
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    suite: [test_mpi_reduce_scatter, test_mpi_reduce_scatter_block]
    where:
      - {op: user_compose, type: [struct, padded, nested, subarray], ranks: [1, 2, 4, 8, 16]}
      - {algorithm: [noncommutative, sched_noncommutative], type: [struct, padded, nested, subarray], ranks: [1, 2, 4, 8, 16]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A non-commutative reduce-scatter on a power of two of ranks steps through its buffers by the true extent.
    reproducer: mpich_noncommutative_reduce_scatter_holes.c

  - id: mpich_inter_gather_mixes_types
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: [gather, scatter], via: inter, flat: [send, recv, odd_ranks], count: 64.., algorithm: [default, nb]}
    kinds: [wrong_result, hang]
    reason: An intercommunicator gather or scatter picks its algorithm by the count and not the size, so sides with different types disagree.
    reproducer: mpich_inter_gather_mixes_types.c

  - id: mpich_inter_ibcast
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {collective: bcast, via: inter, form: [nonblocking, persistent], count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, form: [nonblocking, persistent], count: 1.., root: 2..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 2..}
      - {call: [ibcast, bcast_init], via: inter, count: 1.., root: 1, type: *derived}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A nonblocking bcast on an intercommunicator spreads the data from the rank with the root's number, and not from rank 0, which has it.
    reproducer: mpich_inter_ibcast.c

  - id: mvapich_release_gather_lower_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    suite: [test_mpi_reduce, test_mpi_allreduce]
    where:
      - {collective: reduce, type: [lower_bound, negative_bound, subarray], op: user_sum, form: blocking, ranks: 2.., count: 1.., algorithm: default}
      - {collective: allreduce, type: lower_bound, op: user_sum, form: blocking, ranks: 2.., count: 256.., algorithm: default}
      - {collective: allreduce, type: negative_bound, op: user_sum, form: blocking, ranks: 2.., count: 1.., algorithm: default}
      - {type: [lower_bound, negative_bound], op: user_sum, form: blocking, ranks: 2.., count: 1.., algorithm: release_gather}
      - {type: [lower_bound, negative_bound], op: user_sum, count: 1.., component: composition, algorithm: ["1", "2"], nodes: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The shared-memory reduce and allreduce, which a warm communicator turns to, ignore a type's lower bound.
    reproducer: mpich_release_gather_lower_bound.c

  - id: mvapich_ring_allgatherv_mixes_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    suite: test_mpi_allgatherv
    where: {flat: odd_ranks, count: 2049.., ranks: 2.., type: [contiguous, vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
    kinds: [crash, error_status, hang, wrong_result]
    reason: A large allgatherv cuts its blocks by each rank's own type, so matching signatures of different types disagree.
    reproducer: mpich_ring_allgatherv_mixes_types.c

  - id: mvapich_one_rank_torus
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    suite: [test_mpi_neighbor_alltoall, test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where: {topology: torus, ranks: 1}
    kinds: [wrong_result]
    reason: Neighbour alltoalls mix up the dimensions of a periodic grid of one rank.
    reproducer: mpich_one_rank_torus.c

  - id: mvapich_persistent_scatter
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: scatter, form: persistent, ranks: 2.., count: 1..}
      - {collective: reduce_scatter_block, via: inter, form: persistent, ranks: 3.., count: 1..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A persistent scatter, also within an intercommunicator's reduce_scatter_block, keeps a stale count when it is started again.
    reproducer: mpich_persistent_scatter.c

  - id: mvapich_noncommutative_reduce_scatter_holes
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    suite: [test_mpi_reduce_scatter, test_mpi_reduce_scatter_block]
    where:
      - {op: user_compose, type: [struct, padded, nested, subarray], ranks: [1, 2, 4, 8, 16]}
      - {algorithm: [noncommutative, sched_noncommutative], type: [struct, padded, nested, subarray], ranks: [1, 2, 4, 8, 16]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A non-commutative reduce-scatter on a power of two of ranks steps through its buffers by the true extent.
    reproducer: mpich_noncommutative_reduce_scatter_holes.c

  - id: mvapich_inter_gather_mixes_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: [gather, scatter], via: inter, flat: [send, recv, odd_ranks], count: 64.., algorithm: [default, nb]}
    kinds: [wrong_result, hang]
    reason: An intercommunicator gather or scatter picks its algorithm by the count and not the size, so sides with different types disagree.
    reproducer: mpich_inter_gather_mixes_types.c

  - id: mvapich_inter_ibcast
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: bcast, via: inter, form: [nonblocking, persistent], count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, form: [nonblocking, persistent], root: 2..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A nonblocking bcast on an intercommunicator spreads the data from the rank with the root's number, and not from rank 0, which has it.
    reproducer: mpich_inter_ibcast.c

  - id: mvapich_empty_noncommutative_reduce
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: allreduce, op: user_compose, count: 0, form: blocking, ranks: 2..}
      - {collective: [reduce, reduce_scatter, reduce_scatter_block], via: inter, op: user_compose, count: 0, form: blocking}
    kinds: [crash]
    reason: A blocking reduction of no elements with a non-commutative operation fails an assertion.
    reproducer: mvapich_empty_noncommutative_reduce.c

  - id: mvapich_concurrent_collectives
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    suite: test_mpi_thread
    scenario: concurrent
    where: {form: blocking}
    kinds: [wrong_result]
    reason: Collectives that threads run at once, each on its own communicator, get wrong data.
    reproducer: mvapich_concurrent_collectives.c

  - id: intelmpi_persistent_gather_stale
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where:
      - {collective: gather, form: persistent, in_place: false, count: 1..}
      - {collective: gather, form: persistent, in_place: true, ranks: 2.., bytes: 1..1Ki}
      - {collective: allgather, form: persistent, via: inter, count: 1..}
    kinds: [wrong_result]
    reason: A persistent gather, also within an intercommunicator's allgather, sends the data that the source held at init.
    reproducer: mpich_persistent_gather_stale.c

  - id: intelmpi_persistent_allgather
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: allgather, form: persistent, via: [default, dup, split, create], ranks: [1, 2, 4, 8, 16]}
    kinds: [wrong_result, error_status, crash, out_of_bounds, hang]
    reason: A persistent allgather on a power of two of ranks goes wrong when it is started again.
    reproducer: mpich_persistent_allgather.c

  - id: intelmpi_in_place_ialltoallw
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: test_mpi_alltoallw
    where: {in_place: true, form: [nonblocking, persistent], ranks: 2.., count: 1..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A nonblocking in-place alltoallw goes wrong when the peers' types differ.
    reproducer: mpich_in_place_ialltoallw.c

  - id: intelmpi_persistent_scatter
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where:
      - {collective: scatter, form: persistent, ranks: 2.., count: 1..}
      - {collective: reduce_scatter_block, via: inter, form: persistent, ranks: 3.., count: 1..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A persistent scatter, also within an intercommunicator's reduce_scatter_block, keeps a stale count when it is started again.
    reproducer: mpich_persistent_scatter.c

  - id: intelmpi_inter_ibcast
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where:
      - {collective: bcast, via: inter, form: [nonblocking, persistent], count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, form: [nonblocking, persistent], count: 1.., root: 2..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A nonblocking bcast on an intercommunicator spreads the data from the rank with the root's number, and not from rank 0, which has it.
    reproducer: mpich_inter_ibcast.c

  - id: intelmpi_noncommutative_reduce_scatter_holes
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: [test_mpi_reduce_scatter, test_mpi_reduce_scatter_block]
    where: {op: user_compose, type: [struct, padded, nested, subarray], ranks: [1, 2, 4, 8, 16]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A non-commutative reduce-scatter on a power of two of ranks steps through its buffers by the true extent.
    reproducer: mpich_noncommutative_reduce_scatter_holes.c

  - id: intelmpi_periodic_neighbours_swapped
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: [test_mpi_neighbor_alltoall, test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where:
      - {topology: ring, ranks: [1, 2]}
      - {topology: torus, ranks: [1..8, 10, 11, 13, 14]}
    kinds: [wrong_result]
    reason: Neighbour alltoalls swap the two blocks of a periodic dimension of size 1 or 2.
    reproducer: intelmpi_periodic_neighbours_swapped.c

  - id: intelmpi_alltoallv_offset_overflow
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: test_mpi_big_count
    where:
      - {collective: alltoallv, form: blocking, in_place: false, type: wide, offset: 2Gi..}
      - {collective: alltoallv, form: blocking, in_place: false, layout: sparse, width: 64, offset: 2Gi..}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: A blocking alltoallv keeps the offset of a block in an int.
    reproducer: intelmpi_alltoallv_offset_overflow.c

  - id: intelmpi_reduce_ignores_layout
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: [test_mpi_reduce, test_mpi_reduce_scatter, test_mpi_reduce_scatter_block]
    where:
      - {collective: reduce, form: blocking, op: user_sum, type: [vector, indexed, struct, padded, lower_bound, negative_bound], ranks: 2.., count: 1.., algorithm: [default, 8, 9, 10, 11, 12, 14, 15, 16, 17, 18, 19]}
      - {collective: [reduce_scatter, reduce_scatter_block], via: inter, world: 16, form: blocking, op: user_sum, type: [lower_bound, negative_bound], count: 1..}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: A blocking reduce with a commutative user operation, also within an intercommunicator's reduce-scatter, copies the holes of a type and ignores its lower bound.
    reproducer: intelmpi_reduce_ignores_layout.c

  - id: intelmpi_allreduce_negative_bound
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: test_mpi_allreduce
    where: {form: blocking, op: user_sum, type: [lower_bound, negative_bound], ranks: 2.., count: 1.., algorithm: [default, 3, 4, 10, 11, 12, 13, 18, 19, 25, 26, 27, 28, 29, 30, 31]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A blocking allreduce with a commutative user operation ignores the lower bound of a type.
    reproducer: intelmpi_allreduce_negative_bound.c

  - id: intelmpi_concurrent_bcast
    library: intelmpi
    from: 2021.17.0
    fixed_in: 2021.19.0
    seen_in: [2021.17.0]
    suite: test_mpi_thread
    scenario: concurrent
    where: {collective: bcast, form: blocking}
    kinds: [wrong_result]
    reason: Bcasts that threads run at once, each on its own communicator, get wrong data.
    reproducer: intelmpi_concurrent_bcast.c

  - id: mvapich_brucks_lower_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: [allgather, allgatherv, alltoall], algorithm: [k_brucks, tsp_brucks], type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The radix-k Bruck algorithms corrupt the heap for a type with a lower bound.
    reproducer: mpich_brucks_lower_bound.c

  - id: mvapich_tsp_exchange_lower_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: [allgather, allgatherv, alltoall], algorithm: tsp_ring, type: [lower_bound, negative_bound]}
      - {collective: alltoall, algorithm: tsp_scattered, type: [lower_bound, negative_bound]}
      - {collective: [alltoallv, alltoallw], algorithm: tsp_inplace, type: [lower_bound, negative_bound]}
      - {collective: [gather, scatter], algorithm: tsp_tree, type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tsp algorithms that move data through a scratch buffer corrupt the heap for a type with a lower bound.
    reproducer: mpich_tsp_exchange_lower_bound.c

  - id: mvapich_tsp_reduction_lower_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: allreduce, algorithm: [tsp_recexch_single_buffer, tsp_recexch_multiple_buffer, tsp_recexch_reduce_scatter_recexch_allgatherv, tsp_ring], type: [lower_bound, negative_bound]}
      - {collective: [reduce_scatter, reduce_scatter_block], algorithm: tsp_recexch, type: [lower_bound, negative_bound]}
      - {collective: scan, algorithm: tsp_recursive_doubling, type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tsp reductions corrupt the heap for a type with a lower bound.
    reproducer: mpich_tsp_reduction_lower_bound.c

  - id: mvapich_forced_allreduce_lower_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: allreduce, algorithm: [tree, ring, recexch, k_reduce_scatter_allgather], type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tree, ring and recursive-exchange allreduce corrupt the heap for a type with a lower bound.
    reproducer: mpich_forced_allreduce_lower_bound.c

  - id: mvapich_recexch_allgather_mixes_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: allgather, algorithm: [recexch_doubling, recexch_halving, tsp_recexch_doubling, tsp_recexch_halving], flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound], count: 1..}
      - {collective: allgatherv, algorithm: [tsp_recexch_doubling, tsp_recexch_halving], flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound], layout: [packed, uneven, empty]}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: The recursive-exchange allgather(v) reads the source with the receive type.
    reproducer: mpich_recexch_allgather_mixes_types.c

  - id: mvapich_brucks_allgatherv_displacements
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: allgatherv, algorithm: tsp_brucks, layout: [gaps, reversed, sparse], count: 1..}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: The tsp_brucks allgatherv ignores its displacements.
    reproducer: mpich_brucks_allgatherv_displacements.c

  - id: mvapich_brucks_alltoall_mixes_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: alltoall, algorithm: [k_brucks, tsp_brucks], flat: odd_ranks, type: [vector, padded, lower_bound, negative_bound], ranks: 2.., count: 1..}
    kinds: [wrong_result]
    reason: The radix-k Bruck alltoall sends the holes of a type, so ranks with different types disagree.
    reproducer: mpich_brucks_alltoall_mixes_types.c

  - id: mvapich_ring_alltoall_mixes_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: alltoall, algorithm: tsp_ring, flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound], count: 1..}
    kinds: [wrong_result, out_of_bounds]
    reason: The tsp_ring alltoall misplaces blocks when its send and receive types differ in extent.
    reproducer: mpich_ring_alltoall_mixes_types.c

  - id: mvapich_recexch_barrier_leaves_early
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: barrier, algorithm: tsp_recexch, ranks: 5..}
    kinds: [contract]
    reason: The tsp_recexch barrier can complete before every rank has entered, where the ranks are no power of its radix.
    reproducer: mpich_recexch_barrier_leaves_early.c

  - id: mvapich_scatterv_ibcast_root
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: bcast, algorithm: [tsp_scatterv_recexch_allgatherv, tsp_scatterv_ring_allgatherv], root: 1.., count: 1..}
    kinds: [error_status, wrong_result, out_of_bounds, crash]
    reason: The tsp_scatterv bcasts mix up real and root-relative ranks when the root is not 0.
    reproducer: mpich_scatterv_ibcast_root.c

  - id: mvapich_pipelined_bcast_mixes_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: bcast, algorithm: [tsp_tree, tsp_ring, tsp_smp, tree, pipelined_tree], flat: odd_ranks, ranks: 2.., bytes: 384.., tuning: [few_fragments, many_fragments], type: [contiguous, vector, indexed, lower_bound, negative_bound]}
    kinds: [error_status, wrong_result, hang]
    reason: A pipelined bcast cuts its data by each rank's own type, so matching signatures of different types disagree.
    reproducer: mpich_pipelined_bcast_mixes_types.c

  - id: mvapich_tree_igather_one_rank
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: gather, algorithm: tsp_tree, ranks: 1, in_place: false, count: 1..}
    kinds: [wrong_result]
    reason: The tsp_tree gather copies nothing on one rank.
    reproducer: mpich_tree_igather_one_rank.c

  - id: mvapich_noncommutative_reduce_scatter_unchecked
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: reduce_scatter, algorithm: [noncommutative, sched_noncommutative], ranks: 2.., layout: [uneven, empty]}
      - {collective: reduce_scatter, algorithm: noncommutative, ranks: [3, 5..7]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The noncommutative reduce_scatter needs equal blocks and a power of two of ranks, but does not fall back without them.
    reproducer: mpich_noncommutative_reduce_scatter_unchecked.c

  - id: mvapich_recexch_reduce_scatter_one_rank
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: [reduce_scatter, reduce_scatter_block], algorithm: tsp_recexch, ranks: 1, form: persistent}
    kinds: [crash]
    reason: A persistent tsp_recexch reduce-scatter crashes on one rank.
    reproducer: mpich_recexch_reduce_scatter_one_rank.c

  - id: mvapich_sched_auto_fails
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {algorithm: sched_auto}
    kinds: [crash]
    reason: With sched_auto asked for by name, a nonblocking collective fails an assertion.
    reproducer: mpich_sched_auto_does_nothing.c

  - id: mvapich_gather_pair_type
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: allgather, via: inter, type: double_int, ranks: 16, count: 513..}
    kinds: [error_status, wrong_result]
    reason: The gather within an intercommunicator's allgather loses elements of MPI_DOUBLE_INT, or calls its type invalid.
    reproducer: mvapich_gather_pair_type.c

  - id: mvapich_gather_bcast_in_place
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: allgather, algorithm: osu_gather_bcast, in_place: true}
      - {collective: allgather, algorithm: osu_gather_bcast, world: 6, ranks: 1..5}
      - {collective: allgather, algorithm: osu_gather_bcast, via: inter}
      - {collective: allgather, algorithm: osu_gather_bcast, world: 4, ranks: 1..3}
      - {collective: allgather, algorithm: osu_gather_bcast, members: reversed}
    kinds: [crash, wrong_result, contract, error_status]
    reason: The osu_gather_bcast allgather crashes or sends the wrong block in place, which also breaks MPI_Comm_split.
    reproducer: mvapich_gather_bcast_in_place.c

  - id: mvapich_recursive_multiplying_padded
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: allreduce, algorithm: recursive_multiplying, type: padded, ranks: 3.., count: 1..}
    kinds: [wrong_result]
    reason: The recursive_multiplying allreduce gives a wrong last element for a type with padding.
    reproducer: mvapich_recursive_multiplying_padded.c

  - id: mvapich_scatter_in_place
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: scatter, form: blocking, in_place: true, ranks: 16, count: 1..7}
    kinds: [error_status, wrong_result]
    reason: A small in-place scatter on 16 ranks fails with a negative count.
    reproducer: mvapich_scatter_in_place.c

  - id: mvapich_listed_algorithm_is_missing
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: allreduce, algorithm: [mvapich_tuned, osu_mcast, osu_sharp]}
      - {collective: bcast, algorithm: osu_pairwise}
    kinds: [crash]
    reason: Four algorithms that the library lists and accepts have no code, so the collective fails an assertion.
    reproducer: mvapich_listed_algorithm_is_missing.c

  - id: mvapich_pipelined_bcast_ignores_root
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: bcast, algorithm: osu_pipelined, root: 1.., count: 1..}
    kinds: [wrong_result, out_of_bounds]
    reason: The osu_pipelined bcast ignores its root.
    reproducer: mvapich_pipelined_bcast_ignores_root.c

  - id: mvapich_pipelined_bcast_holes
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: bcast, algorithm: osu_pipelined, type: [vector, padded, lower_bound, negative_bound], ranks: 2.., count: 1..}
    kinds: [wrong_result, out_of_bounds, error_status, hang]
    reason: The osu_pipelined bcast goes wrong for a type that is not contiguous.
    reproducer: mvapich_pipelined_bcast_holes.c

  - id: mvapich_allreduce_reduce_lower_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: reduce, algorithm: osu_allreduce, type: [lower_bound, negative_bound], count: 1..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The osu_allreduce reduce corrupts the heap for a type with a lower bound.
    reproducer: mvapich_allreduce_reduce_lower_bound.c

  - id: mvapich_knomial_reduce_lower_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: reduce, algorithm: osu_knomial, type: [lower_bound, negative_bound], count: 1..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The osu_knomial reduce corrupts the heap for a type with a lower bound.
    reproducer: mvapich_knomial_reduce_lower_bound.c

  - id: mvapich_persistent_reduce_one_rank
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: reduce, algorithm: [tsp_ring, tsp_tree], form: persistent, ranks: 1}
    kinds: [crash]
    reason: A persistent tsp_tree or tsp_ring reduce fails an assertion on one rank.
    reproducer: mpich_persistent_reduce_one_rank.c

  - id: mvapich_pairwise_reduce_scatter_overlap
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: reduce_scatter, algorithm: [pairwise, sched_pairwise], in_place: true, layout: uneven, ranks: 2..}
    kinds: [crash]
    reason: The pairwise reduce_scatter fails an assertion in place with uneven blocks.
    reproducer: mpich_pairwise_reduce_scatter_overlap.c

  - id: intelmpi_allreduce_copies_holes
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: test_mpi_allreduce
    where: {form: blocking, op: user_sum, type: [vector, indexed, struct, padded], ranks: 2.., count: 1.., algorithm: [default, 3, 4, 10, 11, 12, 27, 28, 29, 30, 31]}
    kinds: [out_of_bounds]
    reason: A blocking allreduce with a commutative user operation copies the holes of a type.
    reproducer: intelmpi_allreduce_copies_holes.c

  - id: intelmpi_alltoallv_mixes_types
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    suite: test_mpi_alltoallv
    where:
      - {form: blocking, ranks: 2, flat: odd_ranks, count: 513.., in_place: false}
      - {form: blocking, ranks: 3.., flat: odd_ranks, count: 1.., in_place: false}
    kinds: [hang]
    reason: A blocking alltoallv hangs when the ranks have different types of one signature. On two ranks it must be large.
    reproducer: intelmpi_alltoallv_mixes_types.c

  - id: intelmpi_gather_lower_bound
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where:
      - {collective: gather, form: blocking, type: [lower_bound, negative_bound, absolute], count: 17.., algorithm: default}
      - {collective: [gather, scatter], form: blocking, type: [lower_bound, negative_bound], count: 1.., algorithm: 2}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The topology-aware gather and scatter corrupt the heap for a type with a lower bound.
    reproducer: intelmpi_gather_lower_bound.c

  - id: intelmpi_allgather_preset_flat_receive
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where:
      - {collective: allgather, form: blocking, algorithm: 5, flat: [send, recv], count: 1..}
      - {collective: allgather, form: blocking, algorithm: default, flat: [send, recv], in_place: false, count: [1, 7001], ranks: 6, nodes: 3}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: Preset 5 of allgather, which is at times the default across nodes, misplaces blocks when its send and receive types differ.
    reproducer: intelmpi_allgather_preset_flat_receive.c

  - id: intelmpi_iallgather_preset_holes
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: allgather, form: nonblocking, algorithm: 4, flat: [send, recv, odd_ranks], type: [vector, padded, lower_bound, negative_bound], count: 1..}
    kinds: [wrong_result, out_of_bounds]
    reason: Preset 4 of the nonblocking allgather misplaces blocks when types of one signature differ in extent.
    reproducer: intelmpi_iallgather_preset_holes.c

  - id: intelmpi_iallreduce_presets_lower_bound
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: allreduce, form: nonblocking, algorithm: [8, 14, 15, 16], type: [lower_bound, negative_bound], count: 1..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: Four presets of the nonblocking allreduce corrupt the heap for a type with a lower bound.
    reproducer: intelmpi_iallreduce_presets_lower_bound.c

  - id: intelmpi_igather_preset_misplaces
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: gather, form: nonblocking, algorithm: 2, count: 1..}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: Preset 2 of the nonblocking gather crashes, or misplaces blocks.
    reproducer: intelmpi_igather_preset_misplaces.c

  - id: intelmpi_iscatter_preset_misplaces
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: scatter, form: nonblocking, algorithm: 2, ranks: 4.., count: 1..}
    kinds: [wrong_result]
    reason: Preset 2 of the nonblocking scatter misplaces blocks.
    reproducer: intelmpi_iscatter_preset_misplaces.c

  - id: intelmpi_reduce_scatter_presets_layout
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: reduce_scatter, form: blocking, algorithm: [4, 5], type: [padded, lower_bound, negative_bound], count: 1..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: Presets 4 and 5 of reduce_scatter ignore the lower bound and the holes of a type.
    reproducer: intelmpi_reduce_scatter_presets_layout.c

  - id: intelmpi_pairwise_reduce_scatter_overlap
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: reduce_scatter, algorithm: 2, in_place: true, layout: uneven, type: contiguous, ranks: 4..}
    kinds: [error_status]
    reason: Preset 2 of an in-place reduce_scatter with uneven blocks calls a contiguous type invalid.
    reproducer: intelmpi_pairwise_reduce_scatter_overlap.c

  - id: intelmpi_iallgatherv_empty_block
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0]
    where:
      - {collective: allgatherv, form: [nonblocking, persistent], layout: empty, count: 12289..}
      - {collective: allgatherv, form: nonblocking, layout: empty, ranks: 6.., count: 9001..}
      - {collective: allgatherv, form: nonblocking, algorithm: 3, layout: uneven, count: 0}
    kinds: [hang, wrong_result]
    reason: A nonblocking allgatherv can hang when a rank has an empty block.
    reproducer: intelmpi_iallgatherv_empty_block.c

  - id: intelmpi_persistent_bcast
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where:
      - {collective: bcast, form: persistent, ranks: 9.., count: 2049..}
      - {collective: bcast, form: persistent, ranks: 8, count: 9001..}
      - {collective: [allgather, allgatherv, allreduce], form: persistent, via: inter, ranks: 16, count: 513..}
    kinds: [error_status, wrong_result]
    reason: A large persistent bcast on 8 or more ranks calls its communicator invalid, or gives wrong data.
    reproducer: intelmpi_persistent_bcast.c

  - id: intelmpi_inter_after_other_communicators
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    scenario: [sizes, node_teams]
    where: {via: inter}
    kinds: [hang]
    reason: Collectives on an intercommunicator hang when one of its groups holds a communicator that the other lacks.
    reproducer: intelmpi_inter_after_other_communicators.c

  - id: intelmpi_inter_create_hangs
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    scenario: teams
    where: {call: create reversed, team: inter rest_and_m0, ranks: 4}
    kinds: [hang]
    reason: A reordered copy of an intercommunicator hangs when its ranks hold different other communicators.
    reproducer: intelmpi_inter_create_hangs.c

  - id: ucc_timeout_leaves_requests
    library: ucc
    from: 1.9.0
    seen_in: [1.9.0]
    suite: test_timeout
    where: {collective: [allgather, allgatherv, alltoall, alltoallv], count: 100000}
    kinds: [crash]
    reason: A collective that timed out leaves its UCX requests behind, so a UCX with assertions aborts when the context is destroyed.
    reproducer: ucc_timeout_leaves_requests.c

  - id: openmpi_direct_allgather_in_place
    library: openmpi
    from: 6.0.0
    seen_in: [6.0.0]
    where: {collective: allgather, algorithm: direct_messaging, in_place: true, ranks: 2.., count: 1..}
    kinds: [wrong_result]
    reason: An in-place direct_messaging allgather leaves out the peers' blocks.
    reproducer: openmpi_direct_allgather_in_place.c

  - id: openmpi_knomial_reduce_lower_bound
    library: openmpi
    from: 6.0.0
    seen_in: [6.0.0]
    where: {collective: reduce, component: tuned, algorithm: knomial, type: [lower_bound, negative_bound], ranks: 2.., count: 1..}
    kinds: [crash, wrong_result, hang]
    reason: The knomial reduce corrupts the heap for a type with a lower bound.
    reproducer: openmpi_knomial_reduce_lower_bound.c

  - id: openmpi_xhc_falls_back_on_some_ranks
    library: openmpi
    from: 6.0.0
    seen_in: [6.0.0]
    where:
      - {collective: bcast, component: xhc, form: blocking, flat: [odd_ranks, recv], ranks: 2.., count: 1..}
      - {collective: allgather, component: xhc, form: blocking, flat: odd_ranks, ranks: 2.., count: 1..}
    kinds: [hang]
    reason: The xhc component hands a bcast, also within an allgather, to another component only on the ranks that have a derived type.
    reproducer: openmpi_xhc_falls_back_on_some_ranks.c

  - id: openmpi_xhc_bcast_needs_ptrace
    library: openmpi
    from: 6.0.0
    seen_in: [6.0.0]
    where:
      - {collective: [bcast, allreduce], component: xhc, form: blocking, ranks: 2.., bytes: 257..}
      - {collective: allgather, component: xhc, form: blocking, ranks: 2.., count: 7..}
    kinds: [error_status]
    reason: In a container without CAP_SYS_PTRACE, xhc's bcast of over 256 bytes fails, also within other collectives, and does not fall back.
    reproducer: openmpi_xhc_bcast_needs_ptrace.c

  - id: openmpi_xhc_large_reduce
    library: openmpi
    from: 6.0.0
    seen_in: [6.0.0]
    where: {collective: [reduce, reduce_scatter_block], component: xhc, form: blocking, op: [sum, max], ranks: 2.., bytes: 4097..}
    kinds: [error_status, crash]
    reason: The xhc component's reduce of over 4 KiB crashes on CMA, and fails where CMA is forbidden.
    reproducer: openmpi_xhc_large_reduce.c

  - id: openmpi_sm_threads_stall
    library: openmpi
    from: 6.0.0
    seen_in: [6.0.0]
    suite: test_mpi_thread
    scenario: concurrent
    kinds: [hang]
    reason: Threads that send to one peer at once can stall the sm transport, which numbers its fast box's messages outside the lock.
    workaround: OMPI_MCA_btl_sm_fbox_max=0
    reproducer: openmpi_sm_threads_stall.c

  - id: mpich_persistent_reduce_one_rank
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 5.0.2]
    where: {collective: reduce, algorithm: [tsp_ring, tsp_tree], form: persistent, ranks: 1}
    kinds: [crash]
    reason: A persistent tsp_tree or tsp_ring reduce fails an assertion on one rank.
    reproducer: mpich_persistent_reduce_one_rank.c

  - id: mpich_pairwise_reduce_scatter_overlap
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 5.0.2]
    where: {collective: reduce_scatter, algorithm: [pairwise, sched_pairwise], in_place: true, layout: uneven, ranks: 2..}
    kinds: [crash]
    reason: The pairwise reduce_scatter fails an assertion in place with uneven blocks.
    reproducer: mpich_pairwise_reduce_scatter_overlap.c

  - id: mpich_sched_brucks_empty_alltoall
    library: mpich
    from: 5.0.2
    seen_in: [5.0.2]
    where: {collective: alltoall, algorithm: sched_brucks, type: vector, count: 0}
    kinds: [crash]
    reason: The sched_brucks alltoall divides by zero for no elements of a vector type.
    reproducer: mpich_sched_brucks_empty_alltoall.c

  - id: openmpi_persistent_empty_reduce_null
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: reduce_init count0 nulls}
    kinds: [error_status]
    reason: A persistent reduce of no elements refuses two null buffers.
    reproducer: openmpi_persistent_empty_reduce_null.c

  - id: openmpi_inter_create_order
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: [create reversed, create m*], team: inter*}
    kinds: [wrong_result, hang]
    reason: MPI_Comm_create on an intercommunicator loses the order of the remote group, so messages go to the wrong ranks.
    reproducer: openmpi_inter_create_order.c

  - id: openmpi_zero_size_type
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {call: ["*bcast* hollow*", allgather hollow* on, allgatherv hollow* on, gather hollow* on, scatter hollow* on, neighbor_allgather hollow* on]}
      - {call: [gather in_place hollow*, scatter in_place hollow*]}
    kinds: [wrong_result, error_status, hang]
    reason: Some collectives skip a count of zero and not a type of size zero, and the stray message spoils the next call.
    reproducer: openmpi_zero_size_type.c

  - id: openmpi_truncated_receive_overrun
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: "*recv count100000 truncated"}
    kinds: [out_of_bounds, crash]
    reason: A long message that is truncated is written whole, past the end of the receive buffer. It needs CMA.
    reproducer: openmpi_truncated_receive_overrun.c

  - id: openmpi_freed_communicator
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {call: free, running: [ibarrier, i*scan, i*reduce*, ialltoall* in_place, idup]}
      - {call: free, running: *persistent_collectives}
      - {call: free, running: [ibcast, iallgather*], ranks: 4..}
      - {call: free, running: ialltoallv, ranks: 1}
    kinds: [crash, hang]
    reason: A nonblocking collective of several rounds crashes if its communicator is freed before it ends.
    reproducer: openmpi_freed_communicator.c

  - id: openmpi_persistent_freed_type
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {call: "*_init freed", type: *derived}
      - {call: "*alltoallw_init freed"}
      - {call: "*_init freed hollow*", form: persistent}
    kinds: [crash, hang, error_status, wrong_result, out_of_bounds]
    reason: A persistent collective crashes if its type is freed while the request lives.
    reproducer: openmpi_persistent_freed_type.c

  - id: openmpi_from_group_leak
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: [from_group, inter_from_groups], repeat: 64..}
    kinds: [leak]
    reason: Each communicator that is made from a group loses a KiB or more, although it is freed.
    reproducer: openmpi_from_group_leak.c

  - id: openmpi_persistent_reduce_leak
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: "*_init", collective: [allreduce, reduce, reduce_scatter, reduce_scatter_block, scan, exscan], bytes: 256.., repeat: 64..}
    kinds: [leak]
    reason: A persistent reduction does not give its scratch buffer back when its request is freed.
    reproducer: openmpi_persistent_reduce_leak.c

  - id: openmpi_idup_order
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {running: idup, form: [blocking, nonblocking, persistent]}
      - {running: idup, call: ["*dup", split, shared, create, inter, merge, cart, sub, "*graph", adjacent]}
      - {call: idup, elsewhere: idup}
    kinds: [crash, hang, error_status, wrong_result, out_of_bounds]
    reason: MPI_Comm_idup starts collectives of its own as it goes, which cross those that the program starts on the parent.
    reproducer: openmpi_idup_order.c

  - id: openmpi_neighbor_null_arrays
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: "*neighbor_allgatherv* nulls"}
    kinds: [error_status]
    reason: A neighbour allgatherv refuses null for its arrays on a rank with no source.
    reproducer: openmpi_neighbor_null_arrays.c

  - id: openmpi_neighbor_alltoall_one_way
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: "* nulls", collective: neighbor_alltoall}
    kinds: [error_status]
    reason: A neighbour alltoall refuses a count of zero for the direction in which a rank has no neighbour.
    reproducer: openmpi_neighbor_alltoall_one_way.c

  - id: openmpi_neighbor_allgather_one_way
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: neighbor_allgather nulls}
    kinds: [wrong_result, hang, contract]
    reason: A neighbour allgather does nothing on a rank that gives a count of zero for the direction in which it has no neighbour.
    reproducer: openmpi_neighbor_allgather_one_way.c

  - id: mpich_zero_size_type
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {call: "* hollow*", collective: [bcast, gather, gatherv, scatter, scatterv]}
      - {call: all* hollow* on}
    kinds: [wrong_result, error_status, crash, hang]
    reason: Some collectives skip a count of zero and not a type of size zero, and the stray message spoils the next call.
    reproducer: mpich_zero_size_type.c

  - id: mvapich_zero_size_type
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {call: "* hollow*", collective: [bcast, gather, gatherv, scatter, scatterv]}
      - {call: all* hollow* on}
    kinds: [wrong_result, error_status, crash, hang]
    reason: Some collectives skip a count of zero and not a type of size zero, and the stray message spoils the next call.
    reproducer: mpich_zero_size_type.c

  - id: intelmpi_zero_size_type
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: [gather* hollow*, scatter* hollow*, i* hollow*, allgatherv* hollow*, all* hollow* on]}
    kinds: [wrong_result, hang]
    reason: Some collectives skip a count of zero and not a type of size zero, and the stray message spoils the next call.
    reproducer: mpich_zero_size_type.c

  - id: intelmpi_zero_size_type_truncates
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: gather hollow_recv}
    kinds: [error_status]
    reason: A gather whose root waits for a type of size zero can take the next call's message, and call it truncated.
    reproducer: mpich_zero_size_type.c

  - id: intelmpi_bcast_zero_size_type
    library: intelmpi
    from: 2021.19.0
    seen_in: [2021.19.0]
    where: {call: bcast hollow_recv}
    kinds: [hang]
    reason: In a bcast, ranks with a type of size zero wait for a root that has skipped its count of zero.
    reproducer: intelmpi_bcast_zero_size_type.c

  - id: mpich_get_status_deactivates
    library: mpich
    from: 4.2.1
    seen_in: [4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {call: peek, running: "*_init"}
    kinds: [contract]
    reason: MPI_Request_get_status leaves a persistent request that is done inactive, so the wait that follows knows nothing of it.
    reproducer: mpich_get_status_deactivates.c

  - id: mvapich_get_status_deactivates
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {call: peek, running: "*_init"}
    kinds: [contract]
    reason: MPI_Request_get_status leaves a persistent request that is done inactive, so the wait that follows knows nothing of it.
    reproducer: mpich_get_status_deactivates.c

  - id: intelmpi_get_status_deactivates
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: peek, running: "*_init"}
    kinds: [contract]
    reason: MPI_Request_get_status leaves a persistent request that is done inactive, so the wait that follows knows nothing of it.
    reproducer: mpich_get_status_deactivates.c

  - id: mpich_waitall_inactive_collective
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {call: [waitall, testall], inactive: *persistent_collectives}
    kinds: [hang]
    reason: MPI_Waitall and MPI_Testall never end on a persistent collective that has not been started.
    reproducer: mpich_waitall_inactive_collective.c

  - id: mvapich_waitall_inactive_collective
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {call: [waitall, testall], inactive: *persistent_collectives}
    kinds: [hang]
    reason: MPI_Waitall and MPI_Testall never end on a persistent collective that has not been started.
    reproducer: mpich_waitall_inactive_collective.c

  - id: intelmpi_waitall_inactive_collective
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: [waitall, testall], inactive: *persistent_collectives}
    kinds: [hang]
    reason: MPI_Waitall and MPI_Testall never end on a persistent collective that has not been started.
    reproducer: mpich_waitall_inactive_collective.c

  - id: mpich_testall_persistent_collective
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {call: testall, running: *persistent_collectives}
      - {call: testall, inactive: *persistent_collectives}
    kinds: [error_status]
    reason: MPI_Testall returns MPI_ERR_IN_STATUS for a persistent collective that has succeeded.
    reproducer: mpich_testall_persistent_collective.c

  - id: mvapich_testall_persistent_collective
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {call: testall, running: *persistent_collectives}
      - {call: testall, inactive: *persistent_collectives}
    kinds: [error_status]
    reason: MPI_Testall returns MPI_ERR_IN_STATUS for a persistent collective that has succeeded.
    reproducer: mpich_testall_persistent_collective.c

  - id: intelmpi_testall_persistent_collective
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where:
      - {call: testall, running: *persistent_collectives}
      - {call: testall, inactive: *persistent_collectives}
    kinds: [error_status]
    reason: MPI_Testall returns MPI_ERR_IN_STATUS for a persistent collective that has succeeded.
    reproducer: mpich_testall_persistent_collective.c

  - id: mpich_split_inter_allgather
    library: mpich
    from: 5.0.0
    seen_in: [5.0.0, 5.0.1, 5.0.2]
    where: {collective: allgather, via: inter, team: [inter* . split, inter* . create]}
    kinds: [hang]
    reason: An allgather hangs on an intercommunicator that a split or MPI_Comm_create has made from another.
    reproducer: mpich_split_inter_allgather.c

  - id: mpich_cart_sub_no_axis
    library: mpich
    from: 4.0.2
    fixed_in: 5.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1]
    where: {call: sub -d1}
    kinds: [error_status]
    reason: MPI_Cart_sub that keeps no axis gives a communicator to rank 0 alone.
    reproducer: mpich_cart_sub_no_axis.c

  - id: mvapich_cart_sub_no_axis
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {call: sub -d1}
    kinds: [error_status]
    reason: MPI_Cart_sub that keeps no axis gives a communicator to rank 0 alone.
    reproducer: mpich_cart_sub_no_axis.c

  - id: intelmpi_cart_sub_no_axis
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: sub -d1}
    kinds: [error_status]
    reason: MPI_Cart_sub that keeps no axis gives a communicator to rank 0 alone.
    reproducer: mpich_cart_sub_no_axis.c

  - id: mpich_repeated_edges
    library: mpich
    from: 4.0.2
    fixed_in: 5.0.2
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1]
    where: {call: "*neighbor_alltoall*", team: ["* e0x0*e0x0", "* e0x1*e0x1", "* e2x0*e2x0"]}
    kinds: [wrong_result]
    reason: Neighbour alltoalls deliver the blocks of a repeated edge in reverse order.
    reproducer: mpich_repeated_edges.c

  - id: mvapich_repeated_edges
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {call: "*neighbor_alltoall*", team: ["* e0x0*e0x0", "* e0x1*e0x1", "* e2x0*e2x0"]}
    kinds: [wrong_result]
    reason: Neighbour alltoalls deliver the blocks of a repeated edge in reverse order.
    reproducer: mpich_repeated_edges.c

  - id: mvapich_dist_graph_hang
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {call: dist_graph e*}
    kinds: [hang]
    reason: MPI_Dist_graph_create hangs if any rank tells of an edge.
    reproducer: mvapich_dist_graph_hang.c

  - id: intelmpi_persistent_start_order
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: start q1 on, inactive: *persistent_collectives}
    kinds: [wrong_result, hang]
    reason: Persistent collectives are matched in the order of their starts, which may differ between ranks.
    reproducer: intelmpi_persistent_start_order.c

  - id: intelmpi_split_inter_hang
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: [split rest, split evens_and_odds], team: inter*}
    kinds: [hang]
    reason: An intercommunicator hangs after a split that leaves some of its ranks out.
    reproducer: intelmpi_split_inter_hang.c

  - id: openmpi_shared_split_inter
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6]
    where: {call: shared, team: inter*}
    kinds: [crash]
    reason: MPI_Comm_split_type crashes on an intercommunicator.
    reproducer: openmpi_shared_split_inter.c
    url: https://github.com/open-mpi/ompi/issues/11672

  - id: openmpi_empty_reduce_null
    library: openmpi
    from: 4.1.1
    fixed_in: 4.1.2
    seen_in: [4.1.1]
    where: {call: [reduce count0 nulls, ireduce count0 nulls]}
    kinds: [error_status]
    reason: A reduce of no elements refuses two null buffers.
    reproducer: openmpi_empty_reduce_null.c
    url: https://github.com/open-mpi/ompi/issues/9227

  - id: openmpi_zero_size_type_in_arrays
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6]
    where: {call: [gatherv hollow*, scatterv hollow*, allgatherv hollow*]}
    kinds: [wrong_result, error_status, hang]
    reason: Collectives with arrays of counts skip a count of zero and not a type of size zero, and the stray message spoils the next call.
    reproducer: openmpi_zero_size_type_in_arrays.c
    url: https://github.com/open-mpi/ompi/issues/9644

  - id: openmpi_persistent_bsend_stale
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.11
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10]
    where: {call: [bsend_init count???*]}
    kinds: [wrong_result]
    reason: A persistent buffered send of a long message does not read its data again when it is restarted.
    reproducer: openmpi_persistent_bsend_stale.c
    url: https://github.com/open-mpi/ompi/issues/12797

  - id: openmpi_alltoallw_freed_communicator
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6]
    where: {call: free, running: i*alltoallw}
    kinds: [crash]
    reason: A nonblocking alltoallw crashes if its communicator is freed before it ends.
    reproducer: openmpi_alltoallw_freed_communicator.c

  - id: openmpi_persistent_neighbor_null_arrays
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.5
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3]
    where: {call: [neighbor_alltoallv_init nulls, neighbor_alltoallw_init nulls]}
    kinds: [error_status]
    reason: A persistent neighbour alltoallv or alltoallw refuses null for the arrays of a rank with no neighbour.
    reproducer: openmpi_persistent_neighbor_null_arrays.c

  - id: openmpi_dist_graph_race
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.11
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10]
    where: {call: dist_graph e*}
    kinds: [hang]
    reason: MPI_Dist_graph_create hangs now and then, since it shares two tags with the nonblocking collectives.
    reproducer: openmpi_dist_graph_race.c
    url: https://github.com/open-mpi/ompi/issues/13918

  - id: mpich_unstarted_collective_request
    library: mpich
    from: 4.0.2
    fixed_in: 4.2.1
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2]
    where: {call: [test, poll, peek, wait, waitany, waitsome, testany, testsome], inactive: *persistent_collectives}
    kinds: [contract, hang]
    reason: A persistent collective that has not been started does not count as done, so a wait for it never ends.
    reproducer: mpich_unstarted_collective_request.c
    url: https://github.com/pmodels/mpich/issues/6334

  - id: mpich_waitany_persistent_collective
    library: mpich
    from: 4.0.2
    fixed_in: 4.2.1
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2]
    where: {call: [waitany, waitsome, testany, testsome], running: *persistent_collectives}
    kinds: [hang]
    reason: A loop of MPI_Waitany or its relatives never ends on a persistent collective.
    reproducer: mpich_waitany_persistent_collective.c

  - id: mpich_split_inter_hang
    library: mpich
    from: 4.0.2
    fixed_in: 4.2.1
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2]
    where: {call: [split rest, split evens_and_odds], team: inter*}
    kinds: [hang]
    reason: An intercommunicator hangs after a split that leaves some of its ranks out.
    reproducer: intelmpi_split_inter_hang.c

  - id: mpich_warm_reduce_far_apart
    library: mpich
    from: 4.1.1
    fixed_in: 4.2.1
    seen_in: [4.1.1, 4.1.2]
    where: {collective: [reduce, allreduce], form: blocking, type: wide, op: user_sum, ranks: 2.., offset: 64Ki..}
    kinds: [wrong_result, crash]
    reason: A reduce on a warm communicator goes wrong, or crashes, if its elements lie far apart.
    reproducer: mpich_warm_reduce_far_apart.c
    url: https://github.com/pmodels/mpich/issues/6550

  - id: mpich_shared_split_inter
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    where: {call: shared, team: inter*}
    kinds: [crash]
    reason: MPI_Comm_split_type crashes on an intercommunicator with groups of different sizes.
    reproducer: mpich_shared_split_inter.c

  - id: mpich_fortran_real_is_integer
    library: mpich
    from: 5.0.0
    fixed_in: 5.0.2
    seen_in: [5.0.0, 5.0.1]
    where: {type: f_real, op: [sum, prod, max, min], ranks: 2..}
    kinds: [wrong_result]
    reason: A reduction treats the bits of MPI_REAL as an integer.
    reproducer: mpich_fortran_real_is_integer.c
    url: https://github.com/pmodels/mpich/issues/7911

  # Its `fixed_in` is read from MPICH's source, since only Debian 13's build is at hand for aarch64.
  - id: mpich_integer1_is_char
    library: mpich
    architecture: aarch64
    from: 4.2.1
    fixed_in: 5.0.0
    seen_in: [4.2.1]
    where: {type: f_integer1, op: [max, min], ranks: 2..}
    kinds: [wrong_result]
    reason: MPI_MAX and MPI_MIN compare MPI_INTEGER1 as plain char, which is unsigned on aarch64.
    reproducer: mpich_integer1_is_char.c

  - id: openmpi_waitall_failed_request
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.0
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6]
    where: {call: waitall, running: irecv truncated}
    kinds: [hang]
    reason: MPI_Waitall never returns if one of its requests has already failed, unless the thread level is single.
    reproducer: openmpi_waitall_failed_request.c

  - id: openmpi_ialltoallv_zero_size_type
    library: openmpi
    from: 4.1.1
    fixed_in: 5.0.3
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2]
    where: {call: [ialltoallv hollow*, alltoallv_init hollow*]}
    kinds: [hang]
    reason: A nonblocking alltoallv waits for elements of size zero that a count of zero never sends.
    reproducer: openmpi_ialltoallv_zero_size_type.c

  - id: openmpi_from_group_same_tag
    library: openmpi
    from: 5.0.0
    fixed_in: 5.0.7
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6]
    where:
      - {call: [from_group, inter_from_groups], ranks: 3..}
      # Groups of one rank meet in about one call of 200.
      - {call: from_group and, ranks: 2}
    kinds: [error_status, hang]
    reason: Two groups that make communicators from the same string tag at one time get in the way of each other.
    reproducer: openmpi_from_group_same_tag.c

  - id: openmpi_from_group_same_tag_alone
    library: openmpi
    from: 5.0.0
    fixed_in: 5.0.7
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6]
    where:
      - {call: from_group self, ranks: 2}
      - {call: from_group, team: split and, ranks: 2}
    kinds: [error_status]
    reason: Two ranks that each make a communicator of their own from the same string tag now and then get an error.
    reproducer: openmpi_from_group_same_tag.c

  - id: openmpi_from_group_no_progress
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {call: [from_group, inter_from_groups], running: "*"}
      - {call: [from_group, inter_from_groups], elsewhere: "*"}
    kinds: [hang]
    reason: A rank in MPI_Comm_create_from_group moves no message, so a peer that is blocked in a send to it never arrives.
    reproducer: openmpi_from_group_no_progress.c

  - id: mpich_self_wildcard_takes_collective
    library: mpich
    from: 4.0.2
    seen_in: [4.0.2, 4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {running: "*recv* any_tag", ranks: 1, collective: [alltoall, alltoallv, alltoallw, neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw]}
    kinds: [hang]
    reason: On a communicator of one rank, a receive with MPI_ANY_TAG takes the message of a collective.
    reproducer: mpich_self_wildcard_takes_collective.c

  - id: mpich_truncated_derived_hang
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    seen_in: [4.0.2, 4.0.3]
    where: {call: "*recv truncated vector"}
    kinds: [hang]
    reason: A long message that is truncated into a type with holes never completes.
    reproducer: mpich_truncated_derived_hang.c

  - id: mpich_ucx_wildcard_misses_message
    library: mpich
    from: 4.3.0
    seen_in: [4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {transport: ucx, call: "*recv* any_source"}
    kinds: [hang]
    reason: Over UCX, a receive from any source does not find a message that has already arrived.
    reproducer: mpich_ucx_wildcard_misses_message.c

  - id: mpich_ucx_early_message_from_any_source
    library: mpich
    from: 4.3.0
    seen_in: [4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {call: ["*recv* any_source -tag32001", dist_graph], transport: [default, ucx], nodes: 2..}
    kinds: [hang]
    reason: With UCX, a receive from any source never ends if its message has come from another node already. MPI_Dist_graph_create makes such receives.
    workaround: MPIR_CVAR_CH4_NETMOD=ofi
    reproducer: mpich_ucx_early_message_from_any_source.c

  - id: mpich_dist_graph_probes_another
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {call: dist_graph e*, nodes: 2..}
    kinds: [contract]
    reason: Across nodes, MPI_Dist_graph_create now and then takes the length of one rank's edges for those of another, and makes up an edge.
    reproducer: mpich_dist_graph_probes_another.c

  - id: mpich_large_message_blocks_stream
    library: mpich
    from: 4.1.2
    fixed_in: 4.2.2
    seen_in: [4.1.2, 4.2.1]
    where: {call: [barrier, allreduce], running: "i*send count20000", nodes: 2..}
    kinds: [hang]
    reason: Over the TCP of its own libfabric, a message above 128 bytes that has no receive yet holds up all later ones from its sender.
    reproducer: mpich_large_message_blocks_stream.c

  - id: mpich_multi_leader_allgather_types
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where:
      - {collective: allgather, component: composition, algorithm: "1", span: even, order: runs, bytes: 1..4Ki, flat: [send, recv, odd_ranks], type: [vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
      - {collective: allgather, component: composition, algorithm: "1", span: even, order: runs, bytes: 1..4Ki, type: absolute}
    kinds: [wrong_result, crash]
    reason: The multi-leader allgather lays out its shared buffer by each rank's own types.
    reproducer: mpich_multi_leader_allgather_types.c

  - id: mpich_multi_leader_alltoall_types
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: alltoall, component: composition, algorithm: "1", span: even, order: runs, bytes: 1..4Ki, type: [double_int, struct, absolute, vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
    kinds: [wrong_result, crash, out_of_bounds]
    reason: The multi-leader alltoall takes a type's size for its extent in its shared buffer.
    reproducer: mpich_multi_leader_alltoall_types.c

  - id: mpich_multi_leader_allreduce_tiles
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: allreduce, component: composition, algorithm: "4", span: even, count: 26.., type: [contiguous, vector, struct, subarray, with_empty]}
    kinds: [wrong_result]
    reason: The multi-leader allreduce works in tiles of 512 bytes, and goes wrong for a type whose extent does not divide that.
    reproducer: mpich_multi_leader_allreduce_tiles.c

  - id: mpich_multi_leader_allreduce_negative_bound
    library: mpich
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.2.1, 4.2.2, 4.2.3, 4.3.0, 4.3.1, 4.3.2, 5.0.0, 5.0.1, 5.0.2]
    where: {collective: allreduce, component: composition, algorithm: "4", span: even, count: 1.., type: negative_bound, op: user_sum}
    kinds: [crash]
    reason: The multi-leader allreduce writes before its shared buffer for a negative lower bound.
    reproducer: mpich_multi_leader_allreduce_negative_bound.c

  - id: mpich_shared_split_inter_nodes
    library: mpich
    from: 4.0.2
    fixed_in: 4.2.1
    seen_in: [4.0.2, 4.0.3, 4.1.1, 4.1.2]
    where: {call: shared, team: inter*, span: [apart, even, unequal, lone]}
    kinds: [crash]
    reason: MPI_Comm_split_type on an intercommunicator crashes where a node has ranks of one group only.
    reproducer: intelmpi_shared_split_inter_nodes.c

  - id: mpich_node_reduce_lone_leader
    library: mpich
    from: 4.0.2
    fixed_in: 4.2.1
    seen_in: [4.0.2, 4.1.1, 4.1.2]
    where: {collective: reduce, form: blocking, span: lone, bytes: 2Ki..}
    kinds: [wrong_result]
    reason: A large reduce across nodes gives a wrong result if the first node has one rank of the team and another has more.
    reproducer: mpich_node_reduce_lone_leader.c

  - id: mpich_ucx_finalize_across_nodes
    library: mpich
    from: 4.0.2
    fixed_in: 4.0.3
    seen_in: [4.0.2]
    suite: test_stack
    scenario: mpi_teardown
    kinds: [hang]
    reason: "With UCX over TCP, MPI_Finalize can hang: one rank closes its connections while another waits for the launcher."
    reproducer: mpich_ucx_finalize_across_nodes.c

  - id: ucc_hybrid_alltoallv_displacement_overflow
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where: {collective: alltoallv, algorithm: hybrid, layout: sparse, offset: 512Mi..}
    kinds: [crash, error_status]
    reason: The hybrid alltoallv crashes or fails once a block lies several GiB into its buffer.
    reproducer: ucc_hybrid_alltoallv_displacement_overflow.c

  # The refused case is skipped. It is covered so that no other case meets the team that it has spoilt.
  - id: ucc_hier_refusal_takes_tag
    library: ucc
    from: 1.4.4
    fixed_in: 1.6.0
    seen_in: [1.4.4, 1.5.0, 1.5.1]
    where: {collective: allgatherv, type: contiguous, form: [blocking, nonblocking], span: lone}
    kinds: [hang]
    reason: Once the hierarchical allgatherv has refused a user type, a rank alone on its node is a tag ahead, and the next collective hangs.
    reproducer: ucc_hier_refusal_takes_tag.c

  - id: ucc_hier_allgatherv_user_type
    library: ucc
    from: 1.6.0
    seen_in: [1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where: {collective: allgatherv, type: contiguous, form: [blocking, nonblocking], span: lone}
    kinds: [hang]
    reason: The hierarchical allgatherv of a user type falls back on nodes with several ranks, and not on a node with one.
    reproducer: ucc_hier_allgatherv_user_type.c

  - id: ucc_hier_bcast_ignores_active_set
    library: ucc
    from: 1.3.0
    fixed_in: 1.9.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0]
    suite: test_active_set
    scenario: nodes
    where: {nodes: 2.., bytes: 1..4Ki}
    kinds: [crash, hang, wrong_result]
    reason: The hierarchical bcast takes a call on an active set for one on the whole team.
    reproducer: ucc_hier_bcast_ignores_active_set.c
    url: https://github.com/openucx/ucc/pull/1331

  - id: ucc_ring_allreduce_under_hier
    library: ucc
    from: 1.8.0
    seen_in: [1.8.0, 1.9.0]
    where:
      - {algorithm: rab.ring, tuning: [few_fragments, many_fragments], count: 2..}
      - {algorithm: split_rail.ring, span: even, count: 2..}
    kinds: [wrong_result]
    reason: The ring allreduce keeps the buffers and the count that it was made with, which cl/hier changes for each fragment and rail.
    reproducer: ucc_ring_allreduce_under_hier.c

  - id: ucc_hier_dbt_lone_leader
    library: ucc
    from: 1.4.4
    seen_in: [1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where: {algorithm: rab.dbt, span: lone, in_place: false, count: 1..}
    kinds: [hang, error_status, wrong_result]
    reason: Under rab only a leader that is alone on its node takes the dbt allreduce, and the others fall back.
    reproducer: ucc_hier_dbt_lone_leader.c

  - id: ucc_hier_persistent_alltoall
    library: ucc
    from: 1.3.0
    seen_in: [1.3.0, 1.4.4, 1.5.0, 1.5.1, 1.6.0, 1.7.0, 1.8.0, 1.9.0]
    where: {collective: [alltoall, alltoallv], component: cl_hier, form: persistent, in_place: false, span: [even, unequal, lone]}
    kinds: [hang]
    reason: A persistent node_split alltoall or alltoallv hangs.
    reproducer: ucc_hier_persistent_alltoall.c

  - id: mvapich_ucx_wildcard_misses_message
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {transport: ucx, call: "*recv* any_source"}
    kinds: [hang]
    reason: Over UCX, a receive from any source does not find a message that has already arrived.
    reproducer: mpich_ucx_wildcard_misses_message.c

  - id: mvapich_multi_leader_allgather_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where:
      - {collective: allgather, component: composition, algorithm: "1", span: even, order: runs, bytes: 1..4Ki, flat: [send, recv, odd_ranks], type: [vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
      - {collective: allgather, component: composition, algorithm: "1", span: even, order: runs, bytes: 1..4Ki, type: absolute}
    kinds: [wrong_result, crash]
    reason: The multi-leader allgather lays out its shared buffer by each rank's own types.
    reproducer: mpich_multi_leader_allgather_types.c

  - id: mvapich_multi_leader_alltoall_types
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: alltoall, component: composition, algorithm: "1", span: even, order: runs, bytes: 1..4Ki, type: [double_int, struct, absolute, vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
    kinds: [wrong_result, crash, out_of_bounds]
    reason: The multi-leader alltoall takes a type's size for its extent in its shared buffer.
    reproducer: mpich_multi_leader_alltoall_types.c

  - id: mvapich_multi_leader_allreduce_tiles
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: allreduce, component: composition, algorithm: "4", span: even, count: 26.., type: [contiguous, vector, struct, subarray, with_empty]}
    kinds: [wrong_result]
    reason: The multi-leader allreduce works in tiles of 512 bytes, and goes wrong for a type whose extent does not divide that.
    reproducer: mpich_multi_leader_allreduce_tiles.c

  - id: mvapich_multi_leader_allreduce_negative_bound
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {collective: allreduce, component: composition, algorithm: "4", span: even, count: 1.., type: negative_bound, op: user_sum}
    kinds: [crash, wrong_result]
    reason: The multi-leader allreduce writes before its shared buffer for a negative lower bound.
    reproducer: mpich_multi_leader_allreduce_negative_bound.c

  - id: mvapich_ucx_early_message_from_any_source
    library: mvapich
    from: 4.1.0
    seen_in: [4.1.0]
    where: {call: ["*recv* any_source -tag32001", dist_graph], transport: [default, ucx], nodes: 2..}
    kinds: [hang]
    reason: With UCX, a receive from any source never ends if its message has come from another node already. MPI_Dist_graph_create makes such receives.
    reproducer: mpich_ucx_early_message_from_any_source.c

  - id: openmpi_adjacent_keeps_parent_topology
    library: openmpi
    from: 5.0.0
    fixed_in: 6.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11]
    where: {collective: [neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw], team: [cart . adjacent, "*graph . adjacent", adjacent . adjacent]}
    kinds: [crash, wrong_result, error_status]
    reason: Neighbour collectives go wrong on a graph that MPI_Dist_graph_create_adjacent has made from a communicator with a topology.
    reproducer: openmpi_adjacent_keeps_parent_topology.c

  - id: openmpi_create_group_meets_wildcard
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: create_group, running: "*recv* any_tag"}
    kinds: [hang]
    reason: MPI_Comm_create_group sends on the tags of the program, where a receive with MPI_ANY_TAG takes its message.
    reproducer: openmpi_create_group_meets_wildcard.c

  - id: openmpi_han_allgather_send_type
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {collective: allgather, form: blocking, via: [default, dup, split, create], span: even, in_place: false, count: 1.., flat: [send, recv], type: [vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
      - {collective: allgather, form: blocking, via: [default, dup, split, create], span: even, in_place: false, count: 1.., type: absolute}
    kinds: [wrong_result, crash]
    reason: han's allgather collects a node's blocks in the receive type, and passes them on in the send type.
    workaround: OMPI_MCA_coll=^han
    reproducer: openmpi_han_allgather_send_type.c

  - id: openmpi_han_communicator_leak
    library: openmpi
    from: 5.0.0
    fixed_in: 6.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11]
    where: {collective: [allreduce, bcast], form: blocking, team: dup, span: even, repeat: 64..}
    kinds: [leak]
    reason: Each communicator that han has served loses a KiB or more, although it is freed.
    workaround: OMPI_MCA_coll=^han
    reproducer: openmpi_han_communicator_leak.c

  - id: openmpi_han_gather_root_type
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where:
      - {collective: gather, form: blocking, via: [default, dup, split, create], span: even, in_place: false, count: 1.., flat: [send, recv], type: [vector, indexed, padded, lower_bound, negative_bound, nested, subarray, with_empty]}
      - {collective: gather, form: blocking, via: [default, dup, split, create], span: even, in_place: false, count: 1.., type: absolute}
    kinds: [wrong_result, crash]
    reason: The root of han's gather reads its own source in the receive type.
    workaround: OMPI_MCA_coll=^han
    reproducer: openmpi_han_gather_root_type.c

  - id: openmpi_han_reduce_lower_bound
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {collective: reduce, form: blocking, via: [default, dup, split, create], span: even, op: user_sum, count: 1.., type: [lower_bound, negative_bound]}
    kinds: [crash]
    reason: han's reduce ignores a type's lower bound in the scratch buffer of a node's leader.
    workaround: OMPI_MCA_coll=^han
    reproducer: openmpi_han_reduce_lower_bound.c

  - id: openmpi_han_bcast_mixes_types
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {collective: bcast, form: blocking, via: [default, dup, split, create], span: even, flat: [send, recv, odd_ranks], bytes: 64Ki.., type: [contiguous, indexed]}
    kinds: [wrong_result, out_of_bounds]
    reason: han's bcast cuts its segments by each rank's own type, so matching signatures of different types disagree.
    reproducer: openmpi_han_bcast_mixes_types.c

  - id: openmpi_han_scattered_ranks
    library: openmpi
    from: 5.0.0
    fixed_in: 6.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11]
    where: {collective: [gather, scatter], form: blocking, via: [default, dup, split, create], span: even, order: scattered, count: 1..}
    kinds: [wrong_result]
    reason: han's gather and scatter swap blocks if the nodes' second ranks come in another order than their first.
    workaround: OMPI_MCA_coll=^han
    reproducer: openmpi_han_scattered_ranks.c
    url: https://github.com/open-mpi/ompi/issues/14165

  - id: openmpi_han_pipelined_gather_in_place
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {collective: gather, component: han, algorithm: intra, span: even, order: [turns, scattered], in_place: true, count: 1..}
    kinds: [wrong_result]
    reason: han's intra gather, where it has to reorder, overwrites the root's own block in place.
    reproducer: openmpi_han_pipelined_gather_in_place.c

  - id: openmpi_han_pipelined_gather_lower_bound
    library: openmpi
    from: 5.0.0
    seen_in: [5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {collective: gather, component: han, algorithm: intra, span: even, order: [turns, scattered], count: 1.., type: [lower_bound, negative_bound, subarray]}
    kinds: [wrong_result]
    reason: han's intra gather, where it has to reorder, ignores a type's lower bound.
    reproducer: openmpi_han_pipelined_gather_lower_bound.c

  - id: openmpi_shared_split_inter_nodes
    library: openmpi
    from: 4.1.1
    seen_in: [4.1.1, 4.1.2, 4.1.3, 4.1.4, 4.1.5, 4.1.6, 5.0.0, 5.0.2, 5.0.3, 5.0.5, 5.0.6, 5.0.7, 5.0.8, 5.0.10, 5.0.11, 6.0.0]
    where: {call: shared, team: inter*, span: [apart, even, unequal, lone]}
    kinds: [hang, contract]
    reason: MPI_Comm_split_type on an intercommunicator hangs, or gives a communicator, where a node has ranks of one group only.
    reproducer: openmpi_shared_split_inter_nodes.c

  - id: intelmpi_truncation_unreported
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: recv truncated count*00000}
    kinds: [contract]
    reason: The receive of a long message that does not fit now and then reports success.
    reproducer: intelmpi_truncation_unreported.c

  - id: intelmpi_node_gather_extent
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: gather, form: blocking, via: [default, dup, split, create], span: even, bytes: 1..8Ki, type: [double_int, struct, padded, lower_bound, absolute]}
    kinds: [crash]
    reason: A small gather across nodes corrupts the heap of a node's leader for a type with padding.
    reproducer: intelmpi_node_gather_extent.c

  - id: intelmpi_node_reduce_lone_rank
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {collective: reduce, form: blocking, via: [default, dup, split, create], span: lone, root: 1.., count: 1..}
    kinds: [crash]
    reason: A reduce across nodes can crash on a rank that is alone on its node, if the root does not lead its own.
    reproducer: intelmpi_node_reduce_lone_rank.c

  - id: intelmpi_dist_graph_probes_another
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: dist_graph e*, nodes: 2..}
    kinds: [contract]
    reason: Across nodes, MPI_Dist_graph_create now and then takes the length of one rank's edges for those of another, and makes up an edge.
    reproducer: mpich_dist_graph_probes_another.c

  - id: intelmpi_shared_split_inter_nodes
    library: intelmpi
    from: 2021.17.0
    seen_in: [2021.17.0, 2021.19.0]
    where: {call: shared, team: inter*, span: [apart, even, unequal, lone]}
    kinds: [hang]
    reason: MPI_Comm_split_type on an intercommunicator hangs where a node has ranks of one group only.
    reproducer: intelmpi_shared_split_inter_nodes.c

  - id: ucx_deferred_put_is_empty
    library: ucx
    api: ucp
    from: 1.16.0
    fixed_in: 1.17.0
    seen_in: [1.16.0]
    where: {call: put deferred -bytes, protocols: [default, v2]}
    kinds: [wrong_result]
    reason: A put with NO_IMM_CMPL and no datatype field reports success and moves no data.
    reproducer: ucx_deferred_put_is_empty.c
    url: https://github.com/openucx/ucx/issues/9626

  - id: ucx_deferred_stream_send_is_empty
    library: ucx
    api: ucp
    from: 1.16.0
    seen_in: [1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: write deferred -bytes -words -iov -scattered -generic, protocols: [default, v2]}
    kinds: [hang, crash]
    reason: A stream send with NO_IMM_CMPL and no datatype field reports success and sends no data.
    reproducer: ucx_deferred_stream_send_is_empty.c

  - id: ucx_deferred_stream_receive
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: read deferred -lent}
    kinds: [contract, hang]
    reason: A stream receive with NO_IMM_CMPL of data that has arrived returns a request that never completes, or before 1.16 NULL.
    reproducer: ucx_deferred_stream_receive.c

  - id: ucx_deferred_flush_returns_null
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: [flush deferred, close deferred]}
    kinds: [contract]
    reason: A flush or a close that has nothing to wait for returns NULL despite NO_IMM_CMPL.
    reproducer: ucx_deferred_flush_returns_null.c

  - id: ucx_forced_call_returns_request
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where:
      - {call: [flush forced, a?d forced, "*or forced", "*swap forced"]}
      - {call: amrecv forced, partner: amsend -eager}
    kinds: [contract]
    reason: An atomic operation, a flush and the fetch of an active message return a request despite FORCE_IMM_CMPL.
    reproducer: ucx_forced_call_returns_request.c

  - id: ucx_forced_stream_send_returns_request
    library: ucx
    api: ucp
    from: 1.16.0
    seen_in: [1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: write forced, protocols: [default, v2]}
    kinds: [contract]
    reason: A stream send returns a request despite FORCE_IMM_CMPL.
    reproducer: ucx_forced_stream_send_returns_request.c

  - id: ucx_forced_put_returns_request
    library: ucx
    api: ucp
    from: 1.16.0
    fixed_in: 1.17.0
    seen_in: [1.16.0]
    where: {call: put forced, protocols: [default, v2]}
    kinds: [contract]
    reason: A put returns a request despite FORCE_IMM_CMPL.
    reproducer: ucx_forced_put_returns_request.c

  - id: ucx_forced_receive_drops_message
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: recv forced -matched -cancelled}
    kinds: [contract, hang, wrong_result]
    reason: A tagged receive with FORCE_IMM_CMPL that fails on a long message which has arrived drops that message.
    reproducer: ucx_forced_receive_drops_message.c

  - id: ucx_receive_info_unwritten
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.16.0
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0]
    where: {call: recv info -deferred}
    kinds: [contract]
    reason: A tagged receive that completes at once does not write its recv_info.
    reproducer: ucx_receive_info_unwritten.c
    url: https://github.com/openucx/ucx/issues/9425

  - id: ucx_cancel_leaves_generic_state
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: recv cancelled generic}
    kinds: [contract]
    reason: A cancelled receive never calls finish of its generic datatype, whose state is lost.
    reproducer: ucx_cancel_leaves_generic_state.c

  - id: ucx_fetch_of_assembled_message
    library: ucx
    api: ucp
    from: 1.14.1
    fixed_in: 1.22.0
    seen_in: [1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1]
    where:
      - {call: [amrecv fetched, amrecv inside], partner: amsend -rndv, bytes: 8Ki..}
      - {call: [amrecv fetched, amrecv inside], partner: amsend scattered -rndv}
    kinds: [crash]
    reason: ucp_am_recv_data_nbx crashes on an eager active message that came in several fragments.
    reproducer: ucx_fetch_of_assembled_message.c
    url: https://github.com/openucx/ucx/pull/11468

  - id: ucx_fetch_leaks_descriptor
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.14.1
    seen_in: [1.12.1, 1.13.1]
    where:
      - {call: amrecv fetched, partner: amsend -rndv}
      - {call: [amrecv fetched, amrecv kept], bytes: 0}
    kinds: [leak]
    reason: ucp_am_recv_data_nbx does not release a kept descriptor where it needs no request.
    reproducer: ucx_fetch_leaks_descriptor.c

  - id: ucx_empty_stream_send_assertion
    library: ucx
    api: ucp
    with_assertions: true
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.23.0]
    where: {call: write, bytes: 0}
    kinds: [crash]
    reason: A stream send of no bytes fails an assertion of the receiver.
    reproducer: ucx_empty_stream_send_assertion.c

  - id: ucx_empty_iov_put
    library: ucx
    api: ucp
    from: 1.22.0
    seen_in: [1.22.0, 1.23.0]
    where: {call: [put iov, put scattered], bytes: 0, transport: [cma, tcp]}
    kinds: [error_status, crash]
    reason: A put of an iov whose entries are all empty fails.
    reproducer: ucx_empty_iov_put.c

  - id: ucx_weak_fence_after_get
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.22.0
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1]
    where: {call: put, earlier: get.fence, ranks: 2.., protocols: v1}
    kinds: [wrong_result]
    reason: With the first version of the protocols, a put after a fence overwrites what an earlier get has yet to send back.
    reproducer: ucx_weak_fence_after_get.c

  - id: ucx_weak_fence_by_default
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.17.0
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0]
    where: {call: put, earlier: get.fence, ranks: 2.., protocols: [default, v2]}
    kinds: [wrong_result]
    reason: A put after a fence overwrites what an earlier get has yet to read.
    reproducer: ucx_weak_fence_by_default.c
    url: https://github.com/openucx/ucx/pull/9443

  - id: ucx_key_before_connection
    library: ucx
    api: ucp
    from: 1.16.0
    seen_in: [1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: [put, get], team: connect listener, protocols: [default, v2]}
    kinds: [crash]
    reason: A remote key that was unpacked before a listener's connection was up crashes a later access.
    reproducer: ucx_key_before_connection.c

  - id: ucx_send_before_connection
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.16.0
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0]
    where: {call: send from1 to0, team: connect listener, transport: default}
    kinds: [crash]
    reason: A listener's side crashes in a long send that starts before its connection has moved to shared memory.
    reproducer: ucx_send_before_connection.c

  - id: ucx_death_unnoticed
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.13.1
    seen_in: [1.12.1]
    where: {call: die, transport: [default, posix, sysv, cma]}
    kinds: [hang]
    reason: Over shared memory the death of a peer goes unnoticed once a long message has been sent to it.
    reproducer: ucx_death_unnoticed.c

  - id: ucx_fetching_bitwise_atomics
    library: ucx
    api: ucp
    from: 1.13.1
    fixed_in: 1.14.1
    seen_in: [1.13.1]
    where: [{call: &fetching_bitwise [and fetching, "*or fetching", and contended, "*or contended"], transport: [default, self]}, {call: *fetching_bitwise, team: window allocated, transport: [posix, sysv, cma]}]
    kinds: [contract]
    reason: In Debian 12's build a fetching and, or or xor on shared memory leaves and returns wrong values.
    reproducer: ucx_fetching_bitwise_atomics.c

  - id: ucx_stream_receive_stale_status
    library: ucx
    api: ucp
    from: 1.16.0
    fixed_in: 1.23.0
    seen_in: [1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0]
    where: {call: [read waitall, read generic, read words, read own], earlier: write}
    kinds: [error_status]
    reason: A stream receive that completes at once from several pieces returns whatever status its request held before, and on an error frees that twice.
    reproducer: ucx_stream_receive_stale_status.c

  - id: ucx_weak_fence_across_transports
    library: ucx
    api: ucp
    from: 1.16.0
    fixed_in: 1.17.0
    seen_in: [1.16.0]
    where:
      - {call: put, earlier: get.fence, team: window allocated, transport: [default, posix, sysv, cma], protocols: [default, v2]}
      - {call: await, earlier: put.fence, transport: [default, cma], protocols: [default, v2]}
    kinds: [wrong_result]
    reason: On shared memory a fence does not order accesses that go different ways.
    reproducer: ucx_weak_fence_across_transports.c
    url: https://github.com/openucx/ucx/pull/9443

  - id: ucx_posted_atomic_frees_own_request
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: [a?d own -deferred -fetching -contended, "*or own -deferred -fetching -contended"], ranks: 2..}
    kinds: [crash]
    reason: An atomic operation that fetches nothing frees the caller's own request.
    reproducer: ucx_posted_atomic_frees_own_request.c

  - id: ucx_deferred_active_message_ignores_datatype
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: [amsend deferred words, amsend deferred iov, amsend deferred scattered, amsend deferred generic]}
    kinds: [contract, wrong_result]
    reason: An active message with NO_IMM_CMPL is sent as plain bytes, whatever its datatype.
    reproducer: ucx_deferred_active_message_ignores_datatype.c

  - id: ucx_deferred_stream_receive_ignores_datatype
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.16.0
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0]
    where: {call: [read deferred words, read deferred iov, read deferred scattered, read deferred generic]}
    kinds: [wrong_result, contract]
    reason: A stream receive with NO_IMM_CMPL takes its buffer for plain bytes, whatever its datatype.
    reproducer: ucx_deferred_stream_receive_ignores_datatype.c

  - id: ucx_deferred_empty_access_returns_null
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: [put deferred, get deferred], bytes: 0}
    kinds: [contract]
    reason: A put or get of no bytes returns NULL despite NO_IMM_CMPL.
    reproducer: ucx_deferred_empty_access_returns_null.c

  - id: ucx_stream_receive_leaves_generic_state
    library: ucx
    api: ucp
    from: 1.12.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    where: {call: read generic, earlier: write}
    kinds: [contract]
    reason: A stream receive that completes at once never calls finish of its generic datatype.
    reproducer: ucx_stream_receive_leaves_generic_state.c

  - id: ucx_send_before_connection_v1
    library: ucx
    api: ucp
    from: 1.12.1
    fixed_in: 1.19.1
    seen_in: [1.12.1, 1.13.1, 1.14.1, 1.15.0, 1.16.0, 1.17.0, 1.18.1]
    where: {call: send from1 to0, team: connect listener, transport: default, protocols: v1}
    kinds: [crash]
    reason: With the first version of the protocols, a listener's side crashes in a long send that starts before its connection has moved to shared memory.
    reproducer: ucx_send_before_connection_v1.c

  - id: ucx_forced_close_assertion
    library: ucx
    api: ucp
    with_assertions: true
    from: 1.12.1
    fixed_in: 1.14.1
    seen_in: [1.12.1, 1.13.1]
    where: {call: close force, transport: tcp}
    kinds: [crash]
    reason: A forced close over TCP now and then fails an assertion on the other side, about a wire-up message that it has yet to send.
    reproducer: ucx_forced_close_assertion.c

  - id: ucx_lost_get_stays_counted
    library: ucx
    api: ucp
    from: 1.16.0
    seen_in: [1.16.0, 1.17.0, 1.18.1, 1.19.1, 1.20.1, 1.22.0, 1.23.0]
    # UCX may find a death by itself, while the ranks still meet for it.
    where: {call: get lost, earlier: [die, notice], protocols: [default, v2]}
    kinds: [leak]
    reason: A get on an endpoint that has failed is still counted as not flushed when its worker is destroyed.
    reproducer: ucx_lost_get_stays_counted.c

  - id: ucx_tcp_loopback_unreachable
    library: ucx
    api: ucp
    from: 1.20.1
    fixed_in: 1.22.0
    seen_in: [1.20.1]
    where: {transport: tcp}
    kinds: [error_status]
    reason: TCP looks for a route to an arbitrary address in place of loopback, and fails on a host with no default route.
    reproducer: ucx_tcp_loopback_unreachable.c
    url: https://github.com/openucx/ucx/pull/11202
