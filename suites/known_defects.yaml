# Defects of released libraries. Each has a C program in fixtures/reproducers/ that fails on a release that it names.
# `from` and `fixed_in` come from the releases at hand, not from bisection.
format: 1
defects:
  - id: ucc_self_displacement
    library: ucc
    from: 1.3.0
    where: {collective: [allgatherv, alltoallv, gatherv, scatterv], ranks: 1, layout: [gaps, reversed, sparse], in_place: false}
    kinds: [wrong_result, out_of_bounds]
    reason: A one-rank team reads displacements as bytes.
    reproducer: ucc_self_displacement.c

  - id: ucc_timeout_reports_success
    library: ucc
    from: 1.3.0
    suite: test_timeout
    where: {collective: [allgather, allgatherv, allreduce, alltoall]}
    kinds: [contract]
    reason: A collective that times out ends with UCC_OK.
    reproducer: ucc_timeout_reports_success.c

  - id: ucc_schedule_ignores_timeout
    library: ucc
    from: 1.3.0
    suite: test_timeout
    where:
      - {collective: [reduce_scatter, reduce_scatterv]}
      - {collective: allreduce, bytes: 4Ki..}
    kinds: [hang]
    reason: A collective that is built of several tasks never times out.
    reproducer: ucc_schedule_ignores_timeout.c

  - id: ucc_empty_collective_has_no_callback
    library: ucc
    from: 1.3.0
    where: {callback: true, count: 0, collective: [allgather, allreduce, alltoall, bcast, gather, reduce, scatter]}
    kinds: [contract]
    reason: A collective of no elements completes without its completion callback.
    reproducer: ucc_empty_collective_has_no_callback.c

  - id: ucc_user_reduction_lacks_context
    library: ucc
    from: 1.3.0
    where: {callback: true, op: user_sum}
    kinds: [contract]
    reason: A user reduction is called with a null cb_ctx.
    reproducer: ucc_user_reduction_lacks_context.c

  - id: ucc_knomial_allreduce_user_reduction
    library: ucc
    from: 1.5.0
    where:
      - {collective: allreduce, op: user_sum, algorithm: [default, rab, split_rail, dbt, ring], bytes: 1..4Ki}
      - {collective: allreduce, op: user_sum, algorithm: knomial}
    kinds: [crash]
    reason: The knomial allreduce gives a user reduction an array of pointers as src1, and a null src2.
    reproducer: ucc_knomial_allreduce_user_reduction.c

  - id: ucc_pipelined_allreduce_overrun
    library: ucc
    from: 1.8.0
    suite: test_allreduce
    where: {algorithm: sra_knomial, tuning: few_fragments, op: user_sum}
    kinds: [out_of_bounds]
    reason: A pipelined sra_knomial allreduce of a user type writes past the end of the destination.
    reproducer: ucc_pipelined_allreduce_overrun.c

  - id: ucc_hybrid_alltoallv_in_place
    library: ucc
    from: 1.8.0
    suite: test_alltoallv
    where: {algorithm: hybrid, in_place: true}
    kinds: [crash]
    reason: The hybrid alltoallv accepts an in-place call, and crashes on the source that it should ignore.
    reproducer: ucc_hybrid_alltoallv_in_place.c

  - id: ucc_persistent_one_sided_alltoall
    library: ucc
    from: 1.8.0
    suite: test_one_sided
    where: {collective: alltoall, form: persistent}
    kinds: [hang]
    reason: A persistent one-sided alltoall hangs.
    reproducer: ucc_persistent_one_sided_alltoall.c

  - id: ucc_allreduce_differs_by_rank
    library: ucc
    from: 1.3.0
    fixed_in: 1.5.0
    suite: test_allreduce
    where: {data: cancel}
    kinds: [wrong_result]
    reason: The ranks of an allreduce add floats in different orders, and so get different bits.
    reproducer: ucc_allreduce_differs_by_rank.c

  - id: ucc_worker_failure_double_free
    library: ucc
    from: 1.3.0
    fixed_in: 1.4.4
    suite: test_context
    scenario: worker_failure
    kinds: [crash]
    reason: UCC frees its UCP configuration twice when it cannot create a worker.
    reproducer: ucc_worker_failure_double_free.c

  - id: ucc_asymmetric_v_copies_counts_as_bytes
    library: ucc
    from: 1.8.0
    where:
      - {collective: [gatherv, scatterv], type: [int32, float64], src: [host, pinned], dst: [cuda, managed]}
      - {collective: [gatherv, scatterv], type: [int32, float64], src: cuda, dst: [host, pinned, managed]}
      - {collective: [gatherv, scatterv], type: [int32, float64], src: managed, dst: [host, pinned, cuda]}
    kinds: [wrong_result]
    reason: A gatherv or scatterv between two memory types copies as many bytes as it has elements.
    reproducer: ucc_asymmetric_v_copies_counts_as_bytes.c

  - id: ucc_reduce_count_overflow
    library: ucc
    from: 1.8.0
    where: {collective: [reduce, allreduce], count: 4Gi..}
    kinds: [wrong_result]
    reason: A reduce or allreduce of more than 2^32 elements leaves half of its result wrong.
    reproducer: ucc_reduce_count_overflow.c

  - id: openmpi_self_alltoallw_displacement
    library: openmpi
    from: 4.1.2
    suite: test_mpi_alltoallw
    where: {ranks: 1, form: blocking, layout: [gaps, reversed], in_place: false}
    kinds: [wrong_result, out_of_bounds]
    reason: A one-rank alltoallw multiplies its byte displacements by the extent.
    reproducer: openmpi_self_alltoallw_displacement.c

  - id: openmpi_offset_is_unsigned
    library: openmpi
    from: 4.1.2
    where: {type: offset, op: [max, min]}
    kinds: [wrong_result]
    reason: MPI_MAX and MPI_MIN compare MPI_OFFSET as unsigned.
    reproducer: openmpi_offset_is_unsigned.c

  - id: openmpi_ring_allreduce_lower_bound
    library: openmpi
    from: 4.1.2
    suite: test_mpi_allreduce
    where:
      - {type: [lower_bound, negative_bound], op: user_sum, form: blocking, algorithm: [ring, segmented_ring]}
      - {type: [lower_bound, negative_bound], op: user_sum, form: blocking, algorithm: default, count: 128..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The ring allreduce ignores a type's lower bound in its scratch buffers.
    reproducer: openmpi_ring_allreduce_lower_bound.c

  - id: openmpi_nonblocking_reduce_lower_bound
    library: openmpi
    from: 4.1.2
    where:
      - {collective: reduce, ranks: 3.., type: [lower_bound, negative_bound], form: [nonblocking, persistent]}
      - {collective: reduce, ranks: 2, in_place: true, type: [lower_bound, negative_bound], form: [nonblocking, persistent]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A nonblocking reduce misplaces its scratch buffer for a type with a lower bound.
    reproducer: openmpi_nonblocking_reduce_lower_bound.c

  - id: openmpi_nonblocking_allreduce_negative_bound
    library: openmpi
    from: 4.1.2
    suite: test_mpi_allreduce
    where: {type: negative_bound, form: [nonblocking, persistent], algorithm: [ring, rabenseifner]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The nonblocking ring and Rabenseifner allreduce write before their scratch buffer for a negative lower bound.
    reproducer: openmpi_nonblocking_allreduce_negative_bound.c

  - id: openmpi_sm_reduce_lower_bound
    library: openmpi
    from: 4.1.2
    where: {component: sm, type: lower_bound, collective: [allreduce, reduce, reduce_scatter, reduce_scatter_block]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The sm component's reduce ignores a type's lower bound.
    reproducer: openmpi_sm_reduce_lower_bound.c

  - id: openmpi_in_place_ialltoall_empty_rank
    library: openmpi
    from: 4.1.2
    suite: [test_mpi_alltoallv, test_mpi_alltoallw]
    where: {form: [nonblocking, persistent], ranks: 2.., in_place: true, layout: empty}
    kinds: [wrong_result, hang]
    reason: A nonblocking in-place alltoallv or alltoallw goes wrong when some blocks are empty.
    reproducer: openmpi_in_place_ialltoall_empty_rank.c

  - id: openmpi_periodic_neighbours_swapped
    library: openmpi
    from: 4.1.2
    suite: [test_mpi_neighbor_alltoall, test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where:
      - {form: [nonblocking, persistent], topology: ring, ranks: [1, 2]}
      - {form: [nonblocking, persistent], topology: torus, ranks: [1..8, 10, 11, 13, 14]}
    kinds: [wrong_result, error_status, out_of_bounds, hang]
    reason: Nonblocking neighbour alltoalls swap the two blocks of a periodic dimension of size 1 or 2.
    reproducer: openmpi_periodic_neighbours_swapped.c

  - id: openmpi_inter_ibarrier_leaves_early
    library: openmpi
    from: 4.1.2
    where: {collective: barrier, via: inter, form: [nonblocking, persistent], ranks: 3..}
    kinds: [contract]
    reason: A nonblocking barrier on an intercommunicator completes before the whole other group has entered.
    reproducer: openmpi_inter_ibarrier_leaves_early.c

  - id: openmpi_inter_v_collectives_mix_types
    library: openmpi
    from: 4.1.2
    where: {collective: [allgatherv, gatherv, scatterv], via: inter, form: blocking, flat: [send, recv, odd_ranks]}
    kinds: [crash, error_status, wrong_result, hang]
    reason: On an intercommunicator the v collectives read one rank's counts with another rank's type.
    reproducer: openmpi_inter_v_collectives_mix_types.c

  - id: openmpi_segmented_bcast_mixes_types
    library: openmpi
    from: 4.1.2
    suite: [test_mpi_bcast, test_mpi_allgather]
    where:
      - {flat: [send, recv, odd_ranks], ranks: 2.., tuning: few_fragments, bytes: 40000..}
      - {flat: [send, recv, odd_ranks], ranks: 2.., tuning: many_fragments, bytes: 96..}
      - {flat: [send, recv, odd_ranks], ranks: 2.., count: 1.., algorithm: [scatter_allgather, scatter_allgather_ring, split_binary_tree]}
      - {flat: [send, recv, odd_ranks], ranks: 2.., count: 1.., component: libnbc, algorithm: chain}
    kinds: [wrong_result, error_status, hang]
    reason: A bcast that splits its data does so by each rank's own type, so matching signatures of different types disagree.
    reproducer: openmpi_segmented_bcast_mixes_types.c

  - id: openmpi_sparbit_in_place
    library: openmpi
    from: 5.0.7
    suite: test_mpi_allgather
    where: {algorithm: sparbit, in_place: true}
    kinds: [wrong_result, crash, out_of_bounds, hang]
    reason: The sparbit allgather uses the send count and type that an in-place call tells it to ignore.
    reproducer: openmpi_sparbit_in_place.c

  - id: openmpi_sparbit_mixes_types
    library: openmpi
    from: 5.0.7
    suite: [test_mpi_allgather, test_mpi_allgatherv]
    where: {algorithm: sparbit, flat: [send, recv]}
    kinds: [wrong_result, crash, error_status, out_of_bounds, hang]
    reason: The sparbit allgather(v) mixes up the counts of its send and receive types.
    reproducer: openmpi_sparbit_mixes_types.c

  - id: openmpi_basic_exscan_one_rank
    library: openmpi
    from: 4.1.2
    suite: test_mpi_exscan
    where: {component: basic, ranks: 1}
    kinds: [crash]
    reason: The basic component's exscan aborts on one rank.
    reproducer: openmpi_basic_exscan_one_rank.c

  - id: openmpi_ucc_falls_back_on_some_ranks
    library: openmpi
    from: 5.0.7
    where:
      component: ucc
      collective: [allgather, allgatherv, alltoall, alltoallv, bcast, gather, gatherv, scatter, scatterv]
      ranks: 2..
      flat: [send, recv, odd_ranks]
    kinds: [hang]
    reason: The ucc component hands a call to another component only on the ranks that have a derived type.
    reproducer: openmpi_ucc_falls_back_on_some_ranks.c

  - id: openmpi_ucc_empty_nonblocking
    library: openmpi
    from: 5.0.7
    where: {component: ucc, count: 0, form: nonblocking}
    kinds: [hang]
    reason: A nonblocking collective of no elements never completes in the ucc component, which waits for a callback.
    reproducer: openmpi_ucc_empty_nonblocking.c

  - id: openmpi_unsigned_long_is_signed
    library: openmpi
    from: 4.1.2
    fixed_in: 4.1.5
    where: {type: unsigned_long, op: [max, min]}
    kinds: [wrong_result]
    reason: MPI_MAX and MPI_MIN compare MPI_UNSIGNED_LONG as signed.
    reproducer: openmpi_unsigned_long_is_signed.c

  - id: openmpi_reduce_scatter_total_overflow
    library: openmpi
    from: 4.1.2
    where:
      - {collective: reduce_scatter, form: blocking, layout: packed, count: 1Gi..}
      - {collective: reduce_scatter, form: blocking, layout: single, count: 2Gi-1..}
    kinds: [error_status]
    reason: A blocking reduce_scatter fails when its counts add up to more than INT_MAX.
    reproducer: openmpi_reduce_scatter_total_overflow.c

  - id: openmpi_adapt_reduce_int_max
    library: openmpi
    from: 4.1.2
    where: {component: adapt, collective: reduce, count: 2Gi-1}
    kinds: [hang]
    reason: The adapt component's reduce overflows an int when it rounds a count near INT_MAX up to whole segments.
    reproducer: openmpi_adapt_reduce_int_max.c

  - id: openmpi_adapt_count_overflow
    library: openmpi
    from: 4.1.2
    where:
      - {component: adapt, collective: bcast, count: 1Gi+1..}
      - {component: adapt, collective: allreduce, form: blocking, count: 1Gi+1..}
      - {component: adapt, collective: allgather, count: 512Mi+1..}
    kinds: [hang]
    reason: The adapt component overflows an int on more than 2^30 elements.
    reproducer: openmpi_adapt_count_overflow.c

  - id: mpich_reduce_lower_bound
    library: mpich
    from: 4.3.2
    suite: test_mpi_reduce
    where: {type: [lower_bound, negative_bound], op: user_sum, form: blocking}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A blocking reduce corrupts the heap for a type with a lower bound.
    reproducer: mpich_reduce_lower_bound.c

  - id: mpich_gather_pair_type
    library: mpich
    from: 5.0.2
    suite: [test_mpi_gather, test_mpi_allgather]
    where:
      - {type: double_int, count: 2049..}
      - {type: double_int, count: 513.., ranks: 12..}
    kinds: [wrong_result, error_status]
    reason: A large gather of MPI_DOUBLE_INT loses elements, or calls its type invalid.
    reproducer: mpich_gather_pair_type.c

  - id: mpich_ring_allgatherv_mixes_types
    library: mpich
    from: 4.0.2
    suite: test_mpi_allgatherv
    where: {flat: odd_ranks, count: 2049..}
    kinds: [crash, error_status, hang, wrong_result]
    reason: A large allgatherv cuts its blocks by each rank's own type, so matching signatures of different types disagree.
    reproducer: mpich_ring_allgatherv_mixes_types.c

  - id: mpich_persistent_gather_stale
    library: mpich
    from: 4.0.2
    fixed_in: 4.2.3
    where: {collective: gather, form: persistent}
    kinds: [wrong_result]
    reason: A persistent gather sends the data that the source held at init.
    reproducer: mpich_persistent_gather_stale.c

  - id: mpich_in_place_reduce_crash
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.2
    suite: test_mpi_reduce
    where: {form: blocking, in_place: true, root: 1.., bytes: 2Ki..}
    kinds: [crash]
    reason: A large in-place reduce to a root other than 0 crashes.
    reproducer: mpich_in_place_reduce_crash.c

  - id: mpich_pack_pair_type
    library: mpich
    from: 4.0.2
    fixed_in: 5.0.2
    suite: [test_mpi_alltoall, test_mpi_alltoallv, test_mpi_alltoallw, test_mpi_scatter]
    where: {type: double_int, count: 2049..}
    kinds: [wrong_result, error_status]
    reason: A large scatter or in-place alltoall of MPI_DOUBLE_INT loses elements, or calls its type invalid.
    reproducer: mpich_pack_pair_type.c

  - id: mpich_one_rank_torus
    library: mpich
    from: 4.0.2
    fixed_in: 5.0.2
    suite: [test_mpi_neighbor_alltoall, test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where: {topology: torus, ranks: 1}
    kinds: [wrong_result, error_status]
    reason: Neighbour alltoalls mix up the dimensions of a periodic grid of one rank.
    reproducer: mpich_one_rank_torus.c

  - id: mpich_unsigned_is_signed
    library: mpich
    from: 4.0.2
    fixed_in: 4.1.1
    where: {op: [max, min], type: [uint8, uint16, uint32, uint64, unsigned_char, unsigned_short, unsigned, unsigned_long, unsigned_long_long]}
    kinds: [wrong_result]
    reason: In Debian 12's build, MPI_MAX and MPI_MIN compare unsigned integers as signed.
    reproducer: mpich_unsigned_is_signed.c

  - id: mpich_persistent_allgather
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    where:
      - {collective: allgather, form: persistent, ranks: [1, 2, 4, 8, 16]}
      - {collective: allgather, form: persistent, via: inter}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A persistent allgather on a power of two of ranks, or an intercommunicator, goes wrong when it is started again.
    reproducer: mpich_persistent_allgather.c

  - id: mpich_self_allgatherv_displacement
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    suite: test_mpi_allgatherv
    where: {ranks: 1, layout: [gaps, reversed], in_place: false}
    kinds: [wrong_result, out_of_bounds]
    reason: A one-rank allgatherv ignores its displacement.
    reproducer: mpich_self_allgatherv_displacement.c

  - id: mpich_in_place_ialltoallw
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    suite: test_mpi_alltoallw
    where: {in_place: true, form: [nonblocking, persistent], ranks: 2..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A nonblocking in-place alltoallw goes wrong when the peers' types differ.
    reproducer: mpich_in_place_ialltoallw.c

  - id: mpich_neighbor_alltoallw_degrees
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    suite: test_mpi_neighbor_alltoallw
    where: {topology: dist_graph, ranks: 3..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A neighbour alltoallw goes wrong on a rank with more sources than destinations, or fewer.
    reproducer: mpich_neighbor_alltoallw_degrees.c

  - id: mpich_persistent_scatter
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    where: {collective: scatter, form: persistent, ranks: 2.., count: 1..}
    kinds: [wrong_result, error_status, crash, out_of_bounds]
    reason: A persistent scatter delivers wrong data, or truncates its messages.
    reproducer: mpich_persistent_scatter.c

  - id: mpich_allgather_extent_overflow
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    suite: test_mpi_big_count
    where: {collective: allgather, type: wide}
    kinds: [wrong_result, crash]
    reason: An allgather keeps the offset of a block in an int.
    reproducer: mpich_allgather_extent_overflow.c

  - id: mpich_igather_pair_type
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    suite: test_mpi_gather
    where: {type: double_int, form: nonblocking, count: 257..}
    kinds: [wrong_result]
    reason: A large nonblocking gather of MPI_DOUBLE_INT loses elements.
    reproducer: mpich_igather_pair_type.c

  - id: mpich_periodic_neighbours_swapped
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    suite: [test_mpi_neighbor_alltoallv, test_mpi_neighbor_alltoallw]
    where:
      - {topology: ring, ranks: [1, 2]}
      - {topology: torus, ranks: [1..8, 10, 11, 13, 14]}
    kinds: [wrong_result, error_status]
    reason: Neighbour alltoallv and alltoallw swap the two blocks of a periodic dimension of size 1 or 2.
    reproducer: mpich_periodic_neighbours_swapped.c

  - id: mpich_inter_reduce_null_buffer
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    where: {collective: reduce, via: inter}
    kinds: [error_status]
    reason: A reduce on an intercommunicator refuses null for a buffer that it must ignore.
    reproducer: mpich_inter_reduce_null_buffer.c

  - id: mpich_persistent_inter_reduce_scatter
    library: mpich
    from: 4.0.2
    fixed_in: 4.3.2
    where: {collective: reduce_scatter_block, via: inter, form: persistent}
    kinds: [wrong_result, error_status]
    reason: A persistent reduce_scatter_block on an intercommunicator goes wrong when it is started again.
    reproducer: mpich_persistent_inter_reduce_scatter.c

  - id: mpich_sched_auto_does_nothing
    library: mpich
    from: 4.3.2
    where: {algorithm: sched_auto}
    kinds: [wrong_result, contract]
    reason: With sched_auto asked for by name, a nonblocking collective completes without doing anything.
    reproducer: mpich_sched_auto_does_nothing.c

  - id: mpich_brucks_lower_bound
    library: mpich
    from: 4.0.2
    where: {collective: [allgather, allgatherv, alltoall], algorithm: [k_brucks, tsp_brucks], type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The radix-k Bruck algorithms corrupt the heap for a type with a lower bound.
    reproducer: mpich_brucks_lower_bound.c

  - id: mpich_tsp_exchange_lower_bound
    library: mpich
    from: 4.0.2
    where:
      - {collective: [allgather, allgatherv, alltoall], algorithm: tsp_ring, type: [lower_bound, negative_bound]}
      - {collective: alltoall, algorithm: tsp_scattered, type: [lower_bound, negative_bound]}
      - {collective: [alltoallv, alltoallw], algorithm: tsp_inplace, type: [lower_bound, negative_bound]}
      - {collective: [gather, scatter], algorithm: tsp_tree, type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tsp algorithms that move data through a scratch buffer corrupt the heap for a type with a lower bound.
    reproducer: mpich_tsp_exchange_lower_bound.c

  - id: mpich_tsp_reduction_lower_bound
    library: mpich
    from: 4.0.2
    where:
      - {collective: allreduce, algorithm: [tsp_recexch_single_buffer, tsp_recexch_multiple_buffer, tsp_recexch_reduce_scatter_recexch_allgatherv, tsp_ring], type: [lower_bound, negative_bound]}
      - {collective: [reduce_scatter, reduce_scatter_block], algorithm: tsp_recexch, type: [lower_bound, negative_bound]}
      - {collective: scan, algorithm: tsp_recursive_doubling, type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tsp reductions corrupt the heap for a type with a lower bound.
    reproducer: mpich_tsp_reduction_lower_bound.c

  - id: mpich_forced_allreduce_lower_bound
    library: mpich
    from: 4.0.2
    where: {collective: allreduce, algorithm: [tree, ring, recexch, k_reduce_scatter_allgather, release_gather], type: [lower_bound, negative_bound]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The tree, ring and recursive-exchange allreduce corrupt the heap for a type with a lower bound.
    reproducer: mpich_forced_allreduce_lower_bound.c

  - id: mpich_recexch_allgather_mixes_types
    library: mpich
    from: 4.0.2
    where: {collective: [allgather, allgatherv], algorithm: [recexch_doubling, recexch_halving, tsp_recexch_doubling, tsp_recexch_halving], flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound]}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: The recursive-exchange allgather(v) reads the source with the receive type.
    reproducer: mpich_recexch_allgather_mixes_types.c

  - id: mpich_brucks_allgatherv_displacements
    library: mpich
    from: 4.0.2
    where: {collective: allgatherv, algorithm: tsp_brucks, layout: [gaps, reversed]}
    kinds: [wrong_result, out_of_bounds, crash]
    reason: The tsp_brucks allgatherv ignores its displacements.
    reproducer: mpich_brucks_allgatherv_displacements.c

  - id: mpich_brucks_alltoall_mixes_types
    library: mpich
    from: 4.0.2
    where: {collective: alltoall, algorithm: [k_brucks, tsp_brucks], flat: odd_ranks, type: [vector, padded, lower_bound, negative_bound]}
    kinds: [wrong_result]
    reason: The radix-k Bruck alltoall sends the holes of a type, so ranks with different types disagree.
    reproducer: mpich_brucks_alltoall_mixes_types.c

  - id: mpich_ring_alltoall_mixes_types
    library: mpich
    from: 4.0.2
    where: {collective: alltoall, algorithm: tsp_ring, flat: [send, recv], in_place: false, type: [vector, padded, lower_bound, negative_bound]}
    kinds: [wrong_result, out_of_bounds]
    reason: The tsp_ring alltoall misplaces blocks when its send and receive types differ in extent.
    reproducer: mpich_ring_alltoall_mixes_types.c

  - id: mpich_recexch_barrier_leaves_early
    library: mpich
    from: 4.0.2
    where: {collective: barrier, algorithm: tsp_recexch, ranks: 5..}
    kinds: [contract]
    reason: The tsp_recexch barrier can complete before every rank has entered, where the ranks are no power of its radix.
    reproducer: mpich_recexch_barrier_leaves_early.c

  - id: mpich_scatterv_ibcast_root
    library: mpich
    from: 4.0.2
    where: {collective: bcast, algorithm: [tsp_scatterv_recexch_allgatherv, tsp_scatterv_ring_allgatherv], root: 1.., count: 1..}
    kinds: [error_status, wrong_result, crash]
    reason: The tsp_scatterv bcasts mix up real and root-relative ranks when the root is not 0.
    reproducer: mpich_scatterv_ibcast_root.c

  - id: mpich_pipelined_bcast_mixes_types
    library: mpich
    from: 4.0.2
    where: {collective: bcast, algorithm: [tsp_tree, tsp_ring, tsp_smp, tree, pipelined_tree], flat: odd_ranks, ranks: 2.., bytes: 384.., tuning: [few_fragments, many_fragments]}
    kinds: [error_status, wrong_result, hang]
    reason: A pipelined bcast cuts its data by each rank's own type, so matching signatures of different types disagree.
    reproducer: mpich_pipelined_bcast_mixes_types.c

  - id: mpich_tree_igather_one_rank
    library: mpich
    from: 4.0.2
    where: {collective: gather, algorithm: tsp_tree, ranks: 1, in_place: false}
    kinds: [wrong_result]
    reason: The tsp_tree gather copies nothing on one rank.
    reproducer: mpich_tree_igather_one_rank.c

  - id: mpich_noncommutative_reduce_scatter_unchecked
    library: mpich
    from: 4.0.2
    where:
      - {collective: reduce_scatter, algorithm: [noncommutative, sched_noncommutative], ranks: 2.., layout: [uneven, empty]}
      - {collective: reduce_scatter, algorithm: noncommutative, ranks: [3, 5..7]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: The noncommutative reduce_scatter needs equal blocks and a power of two of ranks, but does not fall back without them.
    reproducer: mpich_noncommutative_reduce_scatter_unchecked.c

  - id: mpich_recexch_reduce_scatter_one_rank
    library: mpich
    from: 4.0.2
    where: {collective: [reduce_scatter, reduce_scatter_block], algorithm: tsp_recexch, ranks: 1, form: persistent}
    kinds: [crash]
    reason: A persistent tsp_recexch reduce-scatter crashes on one rank.
    reproducer: mpich_recexch_reduce_scatter_one_rank.c

  - id: mpich_noncommutative_reduce_scatter_holes
    library: mpich
    from: 4.0.2
    suite: [test_mpi_reduce_scatter, test_mpi_reduce_scatter_block]
    where:
      - {op: user_compose, type: [vector, indexed, struct, padded, lower_bound, negative_bound], ranks: [1, 2, 4, 8, 16]}
      - {algorithm: [noncommutative, sched_noncommutative], type: [vector, indexed, struct, padded, lower_bound, negative_bound], ranks: [1, 2, 4, 8, 16]}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A non-commutative reduce-scatter on a power of two of ranks steps through its buffers by the true extent.
    reproducer: mpich_noncommutative_reduce_scatter_holes.c

  - id: mpich_inter_gather_mixes_types
    library: mpich
    from: 4.0.2
    where: {collective: [gather, scatter], via: inter, flat: [send, recv, odd_ranks], count: 64..}
    kinds: [wrong_result, hang]
    reason: An intercommunicator gather or scatter picks its algorithm by the count and not the size, so sides with different types disagree.
    reproducer: mpich_inter_gather_mixes_types.c

  - id: mpich_inter_ibcast
    library: mpich
    from: 4.0.2
    where:
      - {collective: bcast, via: inter, form: [nonblocking, persistent], count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, form: [nonblocking, persistent], count: 1.., root: 2..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 1, ranks: 4..}
      - {collective: bcast, via: inter, algorithm: nb, count: 1.., root: 2..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: A nonblocking bcast on an intercommunicator spreads the data from the rank with the root's number, and not from rank 0, which has it.
    reproducer: mpich_inter_ibcast.c

  - id: mpich_allreduce_lower_bound
    library: mpich
    from: 4.3.2
    suite: test_mpi_allreduce
    where:
      - {type: lower_bound, op: user_sum, form: blocking, ranks: 2.., count: 256..}
      - {type: negative_bound, op: user_sum, form: blocking, ranks: 2.., count: 1..}
    kinds: [crash, wrong_result, out_of_bounds, hang]
    reason: On a warm communicator a blocking allreduce goes wrong for a type with a lower bound.
    reproducer: mpich_allreduce_lower_bound.c
