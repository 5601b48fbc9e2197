# Communicators and threads.
format: 1
suite: test_mpi_comm
api: mpi
scenarios:
  made:
    kind: team_lifecycle
    matrix:
      collective: [allgather, allreduce]
      world: 7
      ranks: [1, 2, 5, 7]
      members: [first, last, reversed, shuffled, strided]
      via: [dup, split, create, inter]
      count: 5
  inter:
    kind: collective
    matrix: {collective: all, world: 7, via: inter}
    pairs:
      - ranks: [2, 3, 5, 7]
        root: [0, 1, last]
        form: [blocking, nonblocking, persistent]
        type: [int32, float64, vector, padded]
        op: [sum, max, user_compose]
        count: [1, 0, 17, 4099]
        layout: [packed, gaps, reversed, uneven, empty]
  many:
    kind: team_lifecycle
    matrix: {collective: allreduce, ranks: [1, 3], via: [dup, split, create], form: nonblocking, teams: 40, count: 9, repeat: 2}
  crossed_order:
    kind: crossed_order
    matrix: {collective: [allreduce, alltoallv, bcast], ranks: [2, 3], via: dup, form: [nonblocking, persistent], teams: 3, count: [3, 20000]}
  hundreds:
    kind: team_lifecycle
    profile: full
    matrix: {collective: allreduce, ranks: [2, 4], via: [dup, split, create, inter], form: nonblocking, teams: 300, count: 100, repeat: 3}
  crossed:
    kind: team_lifecycle
    profile: full
    matrix: {collective: [reduce, gatherv, neighbor_alltoall], world: 4, ranks: 3, transport: [default, tcp, ofi], members: reversed, via: split, teams: 3}
    pairs:
      - {topology: [line, graph], root: [0, last], type: [int32, float64, contiguous], op: [sum, max], layout: [packed, gaps], width: [32, 64], flat: [none, send]}
  nodes:
    kind: team_lifecycle
    profile: full
    matrix: {collective: [allreduce, allgather], world: 6, ranks: [4, 6], members: [first, shuffled], via: [dup, split, create, inter], count: 5, teams: 3, nodes: 3, placement: uneven}
---
format: 1
suite: test_mpi_thread
api: mpi
scenarios:
  level:
    kind: thread_level
    matrix:
      - {ranks: 2, thread_mode: [single, funneled, serialized, multiple]}
      - {ranks: 1, thread_mode: multiple}
  concurrent:
    kind: concurrent_teams
    matrix: {collective: [allreduce, alltoall, bcast], ranks: 2, via: dup, form: [blocking, nonblocking], teams: 3, count: [7, 30000], repeat: 10}
