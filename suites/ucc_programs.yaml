# Several calls of UCC at a time. docs/programs.md has the notation.
format: 1
suite: test_program
api: ucc
anchors:
  collectives: &collectives [allgather, allgatherv uneven, allreduce, alltoall, alltoallv uneven, barrier, bcast, fanin,
    fanout, gather root1, gatherv uneven, reduce root1, reduce_scatter, reduce_scatterv uneven, scatterv uneven]
scenarios:
  teams:
    kind: program
    matrix: {ranks: [2, 4]}
    with:
      members: [all, reversed, evens, last, evens and odds, nobody]
      how: ["", by_map, id1]
      call: [allreduce count300, alltoall count5000, bcast root1]
    steps:
      - team t1 {members} {how} . {call} t1 . team t2 rest . {call} t2 . {call}
      # Teams come and go while others work, and take the ids that have become free.
      - team t2 reversed . rounds . i{call} . i{call} t2 . team t1 {members} {how} . {call} t1 . meet . free t1 . team t1 odds {how} . wait
      - team t1 {members} {how} . team t2 . {call} t1 . i{call} t2 . meet . free t1 . team t3 rest {how} . {call} t3 . wait
  churn:
    kind: program
    matrix: {ranks: 3, repeat: 70}
    with: {how: ["", by_map, id1]}
    steps: rounds . iallreduce count300 . team t1 rest {how} . team t2 reversed . bcast t1 . wait
  overlap:
    kind: program
    matrix: {ranks: 3}
    with:
      one: *collectives
      other: [allreduce, alltoallv uneven, bcast root1, barrier]
      size: [count3, count20000]
    steps:
      - i{one} {size} q1 . i{other} {size} q2 . wait q2 . wait q1
      - i{one} {size} q1 . test q1 n300 on m0 . delay on last . {other} {size} . wait q1
      - team t1 reversed . i{one} {size} on evens . i{other} {size} t1 . i{one} {size} on odds . wait
  lifetimes:
    kind: program
    matrix: {ranks: [1, 3]}
    with:
      name: [allgather, allgatherv, allreduce, alltoall, alltoallv, barrier, bcast, fanin, fanout, gather, gatherv, reduce,
        reduce_scatter, reduce_scatterv, scatterv]
      size: [count0, count3, count20000]
    steps:
      - "{name}_init {size} . release . {name} {size}"
      - "{name}_init {size} . start . wait . {name} {size} . start . test n30 . wait . allreduce . start"
      - "{name}_init {size} q1 . {name}_init {size} q2 . start q2 . start q1 . wait . start q1 . release q2"
  # A post returns whether or not the other ranks have come.
  immediate:
    kind: program
    matrix: {ranks: [2, 3]}
    with: {call: *collectives, size: [count1, count20000]}
    steps:
      - i{call} {size} on m0 . meet . i{call} {size} on rest
      - i{call} {size} on rest . meet . i{call} {size} on m0
  leaks:
    kind: program
    matrix: {ranks: 2, repeat: 96}
    with: {call: *collectives}
    steps:
      - rounds . {call} count300 . gauge
      - rounds . team t1 . gauge
  threads:
    kind: program
    profile: full
    matrix: {ranks: 3, job: threads, repeat: 3}
    with: {one: *collectives}
    steps: i{one} . team t1 reversed . {one} t1 . allreduce count5000
  nodes:
    kind: program
    matrix: {ranks: 4, nodes: 2, placement: [block, cyclic]}
    with:
      one: *collectives
      size: [count3, count20000]
      members: [reversed, evens and odds, rest]
    steps:
      - i{one} {size} q1 . iallreduce {size} q2 . wait q2 . wait q1
      - team t1 {members} . i{one} {size} . {one} t1 . wait
      - i{one} {size} on rest . meet . i{one} {size} on m0
  node_leaks:
    kind: program
    profile: full
    matrix: {ranks: 4, nodes: 2, repeat: 96}
    with: {call: *collectives}
    steps:
      - rounds . {call} count300 . gauge
      - rounds . team t1 . gauge
