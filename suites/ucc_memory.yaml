# Source and destination in different kinds of memory.
format: 1
suite: test_asymmetric_memory
api: ucc
scenarios:
  host:
    kind: collective
    matrix:
      collective: [reduce, gather, allreduce]
      src: [host, heap, shared, file, huge, misaligned, read_only, page_end]
    pairs:
      - dst: [host, heap, shared, file, huge, misaligned, page_end]
        ranks: [2, 3]
        root: [0, last]
        form: [blocking, persistent]
        type: [int32, int8, float64]
        count: [1, 1023, 70001]
  gpu:
    kind: collective
    matrix:
      collective: [reduce, gather]
      ranks: [1, 2, 4]
      root: [0, last]
      form: [blocking, persistent]
      type: [int8, int32, float64]
      count: [1, 2048]
      src: [host, pinned, cuda, managed]
      dst: [pinned, cuda, managed]
  gpu_to_host:
    kind: collective
    matrix: {collective: [reduce, gather], ranks: [1, 2, 4], root: [0, last], form: [blocking, persistent], type: [int8, int32, float64], count: [1, 2048], src: [cuda, managed]}
  # No released UCC has a plain scatter for these, so a few cases are enough to notice when one does.
  gpu_scatter:
    kind: collective
    matrix: {collective: scatter, ranks: [2, 4], root: [0, last], form: [blocking, persistent], count: 2048, src: [host, cuda], dst: [cuda, managed]}
  refusal:
    kind: mismatch
    matrix: {collective: allreduce, ranks: 2, count: 100, src: [host, cuda], dst: [host, cuda]}
---
format: 1
suite: test_asymmetric_memory_v
api: ucc
scenarios:
  host:
    kind: collective
    matrix:
      collective: [gatherv, scatterv]
      src: [host, heap, shared, file, huge, misaligned, read_only, page_end]
    pairs:
      - dst: [host, heap, shared, file, huge, misaligned, page_end]
        ranks: [2, 3]
        root: [0, last]
        form: [blocking, persistent]
        type: [int32, int8, float64]
        count: [1, 1023, 70001]
        layout: [packed, gaps, uneven]
  gpu:
    kind: collective
    matrix:
      - {collective: [gatherv, scatterv], ranks: [2, 4], src: [host, pinned, cuda, managed], dst: [pinned, cuda, managed]}
      - {collective: [gatherv, scatterv], ranks: [2, 4], src: [cuda, managed]}
    pairs:
      - root: [0, last]
        form: [blocking, persistent]
        type: [int8, int32, float64]
        count: [1, 2048]
        layout: [packed, gaps, uneven]
---
format: 1
suite: test_{collective}
api: ucc
aliases: test_{collective}_cuda
scenarios:
  gpu:
    kind: collective
    matrix:
      - {collective: &with_data [allgather, allgatherv, allreduce, alltoall, alltoallv, bcast, gather, gatherv, reduce, reduce_scatter, reduce_scatterv, scatterv], ranks: [2, 4], src: cuda, dst: cuda}
      - {collective: *with_data, ranks: 2, src: managed, dst: managed}
    pairs:
      - root: [0, last]
        form: [blocking, persistent]
        type: [int32, int8, float32, float64]
        op: [sum, max]
        count: [1, 1023, 70001]
        in_place: [false, true]
        layout: [packed, gaps, uneven]
---
format: 1
suite: test_{collective}
api: ucc
scenarios:
  # A read past the source, or a write to it that is undone, shows only where the memory forbids it.
  sources:
    kind: collective
    matrix:
      collective: [allgather, allgatherv, allreduce, alltoall, alltoallv, bcast, gather, gatherv, reduce, reduce_scatter, reduce_scatterv, scatter, scatterv]
      ranks: 3
      form: [blocking, persistent]
      count: [3, 4099]
      src: [read_only, page_end]
  subnormal:
    kind: collective
    matrix:
      - {collective: [allreduce, reduce, reduce_scatter, reduce_scatterv], type: [float32, float64], op: [sum, max], count: 131, data: subnormal}
      - {collective: [reduce, reduce_scatterv], root: last, type: float64, count: 131, layout: uneven, width: 64, data: subnormal}
