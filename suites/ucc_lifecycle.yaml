# UCC's libraries, contexts, teams and threads.
format: 1
suite: test_lib
api: ucc
aliases: test_lib_config
scenarios:
  config: {kind: lib_config}
  repeated:
    kind: lib_lifecycle
    matrix: {ranks: 1, repeat: 5}
  concurrent:
    kind: lib_lifecycle
    matrix: {job: threads, ranks: 3, repeat: 5}
---
format: 1
suite: test_context
api: ucc
aliases: [test_context_config, test_context_get_attr]
scenarios:
  config: {kind: context_config}
  local:
    kind: context_local
    matrix: {ranks: 1, repeat: 3}
  global:
    kind: context_global
    matrix: {job: [process, threads], ranks: [1, 3, 11, 16]}
  repeated:
    kind: context_global
    matrix: {job: [process, threads], ranks: 3, repeat: 3}
  concurrent:
    kind: context_concurrent
    matrix: {ranks: [1, 3]}
  worker_failure:
    kind: worker_failure
    env: {UCX_MM_FIFO_SIZE: "3"}    # not a power of two
---
format: 1
suite: test_team
api: ucc
scenarios:
  world:
    kind: team_lifecycle
    matrix: {collective: allgather, job: [process, threads], ranks: [1, 2, 3, 8], count: 5, via: [default, ep_map]}
  subsets:
    kind: team_lifecycle
    matrix:
      collective: allgather
      job: [process, threads]
      world: 8
      ranks: [1, 2, 3, 5, 8]
      members: [first, last, reversed, shuffled, strided]
      via: [default, ep_map]
      count: 5
  several:
    kind: team_lifecycle
    matrix: {collective: [allreduce, alltoall], job: [process, threads], ranks: [2, 3, 8], teams: 6, count: [3, 5000], repeat: 2}
  crossed_order:
    kind: crossed_order
    matrix: {collective: [allreduce, alltoallv, bcast], job: [process, threads], ranks: [2, 3], teams: 3, count: [3, 20000], form: [nonblocking, persistent]}
  hundreds:
    kind: team_lifecycle
    profile: full
    matrix: {collective: allreduce, job: [process, threads], ranks: [2, 5], teams: 300, count: 100, via: [default, ep_map], repeat: 3}
  crossed:
    kind: team_lifecycle
    profile: full
    matrix: {collective: [reduce, gatherv], world: 4, ranks: 3, members: reversed, root: last, type: float64, op: max, count: 33, layout: [packed, gaps], width: 64, teams: 3}
  nodes:
    kind: team_lifecycle
    profile: full
    matrix: {collective: [allreduce, alltoall], world: 6, ranks: [4, 6], members: [first, shuffled], count: 5, teams: 20, repeat: 2, nodes: 3, placement: uneven}
---
format: 1
suite: test_thread
api: ucc
scenarios:
  level:
    kind: thread_level
    matrix: {ranks: 3, thread_mode: [single, funneled, multiple]}
  handoff:
    kind: handoff
    matrix: {ranks: 3}
  concurrent:
    kind: concurrent_teams
    matrix: {collective: [allreduce, alltoall, bcast], ranks: 2, teams: 3, count: [7, 30000], repeat: 10}
  owner_control:
    kind: owner_control
    matrix: {ranks: 2}
