# Programs that make their own workers and endpoints. docs/ucx.md has the steps.
format: 1
suite: test_ucp_connect
api: ucp
anchors:
  everywhere: &everywhere
    - {ranks: 1, transport: self}
    - {ranks: 2, transport: [posix, sysv, cma, tcp]}
  of_both_versions: &of_both_versions {ranks: 2, transport: [default, posix, sysv, cma, tcp], protocols: [v1, v2]}
  traffic: &traffic
    - "send count8 . send count300000 . recv n2"
    - "amsend count20000 reply . amrecv"
    - "write count20000 . read"
    - "put count20000 . fence . get count20000"
    - "add wide fetching"
scenarios:
  # The first operation starts before the connection is up.
  by_address:
    kind: program
    matrix: *everywhere
    with: {traffic: *traffic}
    steps:
      - "worker lean . connect . {traffic}"
      - "worker . connect oneway . ssend count8 . recv"
  listener:
    kind: program
    matrix: {ranks: 2, transport: [default, tcp]}
    with: &listener
      traffic: *traffic
      way: [watched, accepting]
    steps: &listener_steps
      - "worker . connect listener . {traffic}"
      - "worker . connect listener {way} . send count8 . recv . flush . wait . put count20000 . fence . get count20000"
      - "worker . connect listener watched . send from1 to0 count20000 . recv from1 to0"
      - "worker . connect listener . send count500 . recv"
  closing:
    kind: program
    matrix: *everywhere
    steps: &closing_steps
      - "worker . connect . close deferred callback"
      - "worker . connect . amsend count20000 eager n20 . close own callback . amrecv n20"
      - "worker . connect watched . send . recv . wait . meet . close force callback"
  waking:
    kind: program
    matrix: *everywhere
    with: &waking
      sleep: [asleep, blocked]
    steps: &waking_steps >-
      worker wakeup . connect . signal . recv . meet . delay on0 . send count8 . wait {sleep} . recv n2 . ssend count300000 .
      send count20000 . put count300000 . flush . wait on0 {sleep}
  threads:
    kind: program
    matrix: *everywhere
    with: &threads
      mode: [serialized, multiple]
    steps: &threads_steps >-
      worker {mode} . connect . recv n10 callback . send count20000 n10 callback . amsend count100000 n3 . amrecv n3 callback .
      write count9000 . read . put count9000 . add fetching
  nodes:
    kind: program
    matrix: {ranks: 2, nodes: 2}
    with: {way: ["", listener watched]}
    steps: "worker . connect {way} . send count300000 . recv . amsend count20000 reply . amrecv . write count20000 . read"
  mixed:
    kind: program
    profile: full
    matrix:
      - {ranks: 4, nodes: 2, placement: [block, cyclic], transport: tcp, protocols: [v1, v2], thresholds: low, repeat: 2}
      - {ranks: 4, job: threads, transport: [posix, tcp], protocols: [v1, v2], thresholds: low, repeat: 2}
    with: {start: ["", worker . connect ring .]}
    steps: "{start} send ring count300000 . recv ring . amsend ring count9000 reply . amrecv ring . write ring count9000 . read ring"
  by_address_crossed:
    kind: program
    profile: full
    matrix: *of_both_versions
    with: {traffic: *traffic, way: ["", oneway, watched], features: ["", lean]}
    steps: "worker {features} . connect {way} . {traffic}"
  listener_crossed: {kind: program, profile: full, matrix: *of_both_versions, with: *listener, steps: *listener_steps}
  closing_crossed: {kind: program, profile: full, matrix: *of_both_versions, steps: *closing_steps}
  waking_crossed: {kind: program, profile: full, matrix: *of_both_versions, with: *waking, steps: *waking_steps}
  threads_crossed: {kind: program, profile: full, matrix: *of_both_versions, with: *threads, steps: *threads_steps}
---
format: 1
suite: test_ucp_error
api: ucp
scenarios:
  rejected:
    kind: program
    matrix: {ranks: 2, transport: [default, tcp]}
    steps:
      - "worker . connect listener rejected watched . connect listener . send . recv"
      - "worker . connect listener rejected"
  forced_close:
    kind: program
    matrix: {ranks: 2, transport: [posix, sysv, cma, tcp]}
    with:
      lost: [send count300000 lost callback, read count8 waitall lost callback, write count300000 lost]
    steps: "worker . connect watched . flush ring . wait . meet . {lost} . close force"
  death:
    kind: program
    matrix: {ranks: 2, transport: [posix, tcp]}
    steps: "worker . connect watched . send count300000 . recv . wait . die . send count300000 lost callback . notice"
  # docs/defects.md says why these are not on shared memory.
  death_under_way:
    kind: program
    matrix: {ranks: 2, transport: tcp}
    with: {way: ["", listener]}
    steps: "worker . connect watched {way} . flush ring . wait . send count300000 lost callback . die . notice"
  more_deaths:
    kind: program
    profile: full
    matrix: {ranks: 3, transport: [default, posix, sysv, cma, tcp], protocols: [v1, v2]}
    with:
      lost: [send count300000 lost, write count300000 lost, put count300000 lost, get count300000 lost, flush lost]
    steps:
      # The two that are left go on with each other.
      - "worker . connect watched . connect to2 . flush . wait . die . {lost} callback . notice . send to2 . recv to2"
      - "worker . connect watched . flush . wait . die . notice . {lost}"
