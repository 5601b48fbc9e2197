# What Open MPI's collective-big-count runs for bcast and allreduce, with a payload of 2 GiB.
format: 1
suite: workload
api: mpi
scenarios:
  b:
    kind: collective
    matrix:
      collective: [bcast, allreduce]
      ranks: 2
      form: [blocking, nonblocking]
      type: [int, float64_complex]
      bytes: 2Gi
      in_place: true  # as its allreduce is
