# Several calls of MPI at a time, by the chapters of the standard. docs/programs.md has the notation.
format: 1
suite: test_mpi_program
api: mpi
anchors:
  names: &names [allgather, allgatherv, allreduce, alltoall, alltoallv, alltoallw, barrier, bcast, exscan, gather, gatherv,
    reduce, reduce_scatter, reduce_scatter_block, scan, scatter, scatterv]
  neighbours: &neighbours [neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw]
  all: &all [allgather, allgatherv, allreduce, alltoall, alltoallv, alltoallw, barrier, bcast, exscan, gather, gatherv,
    reduce, reduce_scatter, reduce_scatter_block, scan, scatter, scatterv, neighbor_allgather, neighbor_allgatherv,
    neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw]
  # Each makes the call and completes it, with the words of `{words}`.
  forms: &forms ["{name} {words}", "i{name} {words} . wait", "{name}_init {words} . start . wait"]
  constructors: &constructors [dup t2, dup t2 with_info, idup t2, idup t2 with_info, split t2, split t2 reversed,
    split t2 evens and odds, split t2 rest, split t2 nobody, shared t2, create t2, create t2 reversed, create t2 evens and odds,
    create t2 last, create t2 nobody, create_group t2 reversed, create_group t2 evens and odds,
    inter t2 evens and odds, inter t2 last and m0, merge t2, merge t2 flipped,
    cart t2, cart t2 d1 d2 periodic, sub t2 d1 d0, sub t2 d0 d1, sub t2 d0 d0, graph t2, graph t2 e0x1 e1x0,
    dist_graph t2, dist_graph t2 e0x1 e1x1 e0x1, adjacent t2, adjacent t2 e1x0 e0x0]
  from_groups: &from_groups [from_group t2 reversed, from_group t2 evens and odds, inter_from_groups t2 odds and evens]
  completions: &completions [wait, poll, peek . wait, test n30 . wait, waitall, waitany, waitsome, testall, testany, testsome]
scenarios:
  teams:
    kind: program
    matrix: {ranks: [2, 4]}
    with:
      parent: &parents [dup t1, split t1 evens and odds, inter t1 evens and odds, inter t1 rest and m0, cart t1 d2 d2, cart t1 d2 d1]
      child: *constructors
    steps: &nestings
      - "{child}"
      - "{child} self"
      - "{parent} . {child} t1 . wait . allreduce t2 . bcast t1"
      - "{parent} . {child} t1 . wait . free t1 . dup t3 t2 . allgather t3"
  groups:
    kind: program
    matrix: {ranks: [2, 4]}
    with: {parent: *parents, child: *from_groups}
    steps: *nestings
  # Context ids are used again, and run out if they are not.
  churn:
    kind: program
    matrix: {ranks: 3, repeat: 70}
    with:
      parent: [cart t1 d3 d1, inter t1 evens and odds]
      child: *constructors
    steps: "{parent} . rounds . {child} t1"
  # A constructor is a collective like any other, so the same orders are legal.
  making:
    kind: program
    matrix: {ranks: [2, 3]}
    with:
      parent: [dup t1, inter t1 evens and odds]
      between: ["", test n1000 on m0, test n1000 on rest, delay on m0]
      next: [ibcast t1, iallreduce t1 count5000, barrier t1, idup t3 t1, dup t3 t1, split t3 t1 reversed, ibarrier]
    steps:
      - "{parent} . idup t2 t1 . {between} . {next} . waitall"
      - "{parent} . iallgather t1 count5000 . {between} . {next} . dup t2 t1 . waitall"
      - "{parent} . idup t2 t1 on evens . idup t3 . {between} . idup t2 t1 on odds . waitall"
  topologies:
    kind: program
    matrix: {ranks: 3}
    with:
      make: [adjacent t1, adjacent t1 e0x1, adjacent t1 e0x1 e0x1 e2x1, adjacent t1 e0x0 e0x0 e1x2 e2x1, adjacent t1 e2x0 e1x0 e0x2 e2x0,
        dist_graph t1 e0x1, dist_graph t1 e0x1 e0x1 e2x2, graph t1, graph t1 e0x1 e1x0 e0x1 e1x0 e2x2, cart t1 d1 periodic,
        cart t1 d2 d1 periodic, cart t1 d1 d3 d1, cart t2 d3 . sub t1 t2 d0, cart t2 periodic . dup t1 t2,
        cart t2 . adjacent t1 t2 e0x1 e1x2 e2x0, adjacent t2 e0x1 . cart t1 t2 periodic]
      name: *neighbours
      words: [t1 count3 uneven, t1 count3 nulls]
      call: *forms
    steps: "{make} . {call}"
  overlap:
    kind: program
    matrix: {ranks: 3}
    with:
      name: *all
      other: [allreduce, alltoallv uneven, bcast root1]
      size: [count3, count20000]
    steps:
      - cart t1 periodic . i{name} t1 {size} q1 . i{other} t1 {size} q2 . wait q2 . wait q1
      - cart t1 periodic . i{name} t1 {size} . test n300 on m0 . delay on last . {other} t1 {size}
      - cart t1 periodic . i{name} t1 {size} on evens . i{other} {size} . i{name} t1 {size} on odds . waitany
      - cart t1 periodic . {name}_init t1 {size} q1 . allreduce_init t1 q2 . start q1 on evens . start q2 . start q1 on odds . waitall
  messages:
    kind: program
    matrix: {ranks: 2}
    with:
      mode: [send, ssend, bsend, rsend]
      data: [count0 nulls, count3, count100000, vector count300 freed]
      wild: ["", any_source, any_tag, any_source any_tag]
      probe: [probed, matched, matched any_source any_tag]
      team: [dup t1, inter t1 m0 and m1]
      round: start on m1 . meet . start on m0 . wait
    steps:
      - "{team} . irecv t1 from0 to1 tag5 {data} {wild} . meet . {mode} t1 from0 to1 tag5 {data}"
      - irecv from0 to0 {data} . meet . i{mode} from0 to0 {data}
      - i{mode} from0 to1 {data} . allreduce . recv from0 to1 {data} {wild}
      - i{mode} from1 to0 {data} . ibcast . recv from1 to0 {data} {probe}
      # Messages do not overtake each other.
      - irecv from0 to1 {data} {wild} . irecv from0 to1 count7 {wild} . meet . i{mode} from0 to1 {data} . send from0 to1 count7
      - "{mode}_init from0 to1 {data} . recv_init from0 to1 {data} {wild} . {round} . {round} . {round} . {round}"
  # No constructor and no collective may send, or take, a message that a program can see.
  separation:
    kind: program
    matrix: {ranks: 3}
    with:
      name: *all
      words: [t1 count3]
      call: *forms
      child: *constructors
      start: ["{name} {words}", "i{name} {words} q3", "{name}_init {words} q3 . start q3"]
    steps:
      - >-
        cart t1 periodic . irecv t1 from1 to0 q1 any_source any_tag . irecv t1 from0 to1 q2 any_source any_tag .
        {start} . wait q3 . meet . send t1 from1 to0 . send t1 from0 to1
      - cart t1 periodic . bsend t1 from0 to1 . bsend t1 from1 to0 tag1 . {call} . recv t1 from0 to1 . recv t1 from1 to0 tag1
      - cart t1 d3 d1 . irecv t1 from0 to1 any_source any_tag . {child} t1 . meet . send t1 from0 to1
  # A library may take a short cut on one rank.
  alone:
    kind: program
    matrix: {ranks: 1}
    with:
      name: *all
      call: ["{name} t1 count3", "i{name} t1 q2 count3 . wait q2"]
    steps: cart t1 periodic . irecv t1 from0 to0 q1 any_source any_tag . {call} . send t1 from0 to0
  # A nonblocking call returns whether or not the other ranks have come.
  immediate:
    kind: program
    matrix: {ranks: 2}
    with: {name: *all, size: [count1, count20000]}
    steps:
      - cart t1 periodic . i{name} t1 {size} on m0 . meet . i{name} t1 {size} on rest
      - cart t1 periodic . i{name} t1 {size} on rest . ssend from1 to0 . recv from1 to0 . i{name} t1 {size} on m0
      - cart t1 periodic . {name}_init t1 {size} . start on m0 . meet . start on rest
      - idup t1 on m0 . meet . idup t1 on rest
  # A send whose receive is posted must end, whichever call the receiver is blocked in.
  progress:
    kind: program
    matrix: {ranks: 2}
    with:
      name: *all
      child: *constructors
      group: *from_groups
      message: irecv from0 to1 count3 . delay on m0 . ssend from0 to1 count3
    steps:
      - cart t1 periodic . {message} . {name} t1 count3
      - cart t1 d2 d1 . {message} . {child} t1
      - "{message} . {group}"
  requests:
    kind: program
    matrix: {ranks: 2}
    with:
      name: *all
      end: *completions
      made: [allreduce_init, barrier_init, bcast_init count5000, send_init from0 to1 . recv_init from0 to1]
    steps:
      - cart t1 . {name}_init t1 . release . {name} t1
      - cart t1 . {name}_init t1 . test . wait . start . wait . test . wait . start
      - "{made} . start . {end}"
      - "{made} . start . peek . {end}"
      - "{made} . {end} . start . {end} . {end} . startall . {end}"
      - ibcast q1 . irecv from0 to1 q2 count3 . iallreduce q3 . issend from0 to1 q4 count3 . idup t1 q5 . {end} . wait q1 . test q2
      - iallreduce . irecv from0 to1 tag2 . isend from0 to1 tag2 . irecv from1 to0 any_tag count5000 . isend from1 to0 count5000 . {end}
  errors:
    kind: program
    matrix: {ranks: 2}
    with:
      data: [count4, count100000, vector count300]
      between: ["", barrier]
      end: [wait, waitall]
    steps:
      - isend from0 to1 {data} . {between} . recv from0 to1 {data} truncated . allreduce
      - irecv from0 to1 {data} truncated . meet . isend from0 to1 {data} . {between} . {end} on m1 . allreduce
  # Types, operations and communicators that are freed while in use.
  freed:
    kind: program
    matrix: {ranks: 3}
    with: {name: *all, data: [vector user_compose count3, nested user_sum count3000]}
    steps:
      - cart t1 periodic . i{name} t1 {data} freed . allgather indexed . reduce contiguous user_sum
      - cart t1 periodic . {name}_init t1 {data} freed . allgather indexed . start . wait . start
      - cart t1 periodic . i{name} t1 count3000 . free t1 . dup t2 . allreduce t2
      - dup t1 . irecv t1 from0 to1 nested count3000 freed . isend t1 from0 to1 nested count3000 freed . free t1 . dup t2
  arguments:
    kind: program
    matrix: {ranks: [1, 3]}
    with:
      name: *names
      team: [dup t1, inter t1 rest and m0]
      words: [t1 count0 nulls, t1 count0 nulls in_place, t1 count3 empty nulls, t1 count3 root1 rubbish, t1 count3 in_place rubbish]
      call: *forms
    steps: "{team} . {call}"
  # What one rank says with no element, another may say with elements of size zero.
  empty_types:
    kind: program
    matrix: {ranks: 3}
    with:
      name: *all
      words: [t1 count0 hollow_recv, t1 count0 hollow_send, t1 count0 hollow_send hollow_recv]
      call: *forms
    steps:
      - cart t1 periodic . {call} . {name} t1 count3
      - cart t1 periodic . {name} t1 count0 hollow_send hollow_recv on evens . {name} t1 count0 on odds . {name} t1 count3
      - irecv from0 to1 count0 hollow_recv . send from0 to1 count0 . isend from0 to1 count0 hollow_send . recv from0 to1 count0
  leaks:
    kind: program
    matrix: {ranks: 2, repeat: 96}
    with:
      name: *all
      words: [t1 count3, t1 vector user_sum count300]
      call: *forms
    steps: cart t1 periodic . rounds . {call} . gauge
  team_leaks:
    kind: program
    matrix: {ranks: 2, repeat: 96}
    with: {child: *constructors}
    steps: cart t1 d2 d1 . rounds . {child} t1 . gauge
  # Open MPI 5 asks its launcher in these calls, which takes up to a second each time.
  group_leaks:
    kind: program
    profile: full
    matrix: {ranks: 3, repeat: 64}
    with: {child: *from_groups}
    steps: rounds . {child} . gauge
  transports:
    kind: program
    profile: full
    matrix: {ranks: 3, transport: [ucx, ofi, ob1, tcp]}
    with: {name: *names, mode: [isend, issend, ibsend], size: [count3, count20000]}
    steps: dup t1 . {mode} t1 from0 to1 {size} . i{name} t1 {size} . allreduce {size} . recv t1 from0 to1 {size} any_source
  nodes:
    kind: program
    matrix: {ranks: 4, nodes: 2, placement: cyclic}
    with:
      parent: *parents
      child: *constructors
      name: *all
      size: [count3, count20000]
      mode: [isend, issend, ibsend]
      peer: [to1, to2]
    steps:
      - "{parent} . {child} t1 . wait . allreduce t2 . bcast t1"
      - shared t1 . {name} t1 {size} . {name} {size}
      - cart t1 periodic . i{name} t1 {size} . test n300 on m0 . allreduce t1 {size} . bcast root3
      - cart t1 periodic . {name}_init t1 {size} . start . gather t1 root3 . wait . start
      - "{mode} from0 {peer} {size} . allreduce . recv from0 {peer} {size} any_source"
      - dup t1 . irecv t1 from1 to0 any_source any_tag . {name} t1 count3 . meet . send t1 from1 to0
  # A hierarchy keeps further communicators for each one that it serves.
  node_leaks:
    kind: program
    profile: full
    matrix: {ranks: 4, nodes: 2, placement: [block, cyclic], repeat: 96}
    with: {name: *names, words: [count3, vector user_sum count300]}
    steps:
      - rounds . {name} {words} . gauge
      - rounds . dup t1 . allreduce t1 . bcast t1 . gauge
