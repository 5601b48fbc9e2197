# Streams. docs/ucx.md has the steps.
format: 1
suite: test_ucp_stream
api: ucp
anchors:
  everywhere: &everywhere
    - {ranks: 1, transport: self, protocols: [default, v1]}
    - {ranks: 2, transport: [posix, sysv, cma, tcp]}
    - {ranks: 2, transport: [cma, tcp], protocols: v1}
  forced: &forced
    - {ranks: 2, transport: [cma, tcp], thresholds: [low, zero_copy, rendezvous, put]}
    - {ranks: 2, transport: [cma, tcp], protocols: v1, thresholds: low}
  crossed: &crossed
    - {ranks: 1, transport: self, protocols: [v1, v2], thresholds: [low, copy, zero_copy, rendezvous, get, put]}
    - ranks: 2
      transport: [default, posix, sysv, cma, tcp]
      protocols: [v1, v2]
      thresholds: [low, copy, zero_copy, rendezvous, get, put]
  hardware: &hardware {ranks: 2, transport: [knem, xpmem, rc, ud, dc]}
scenarios:
  reads:
    kind: program
    matrix: *everywhere
    with:
      size: [count1, count100, count20000, count300000]
      way: ["", waitall, lent, polled, polled waitall]
    steps:
      - "write {size} . read {way}"
      - "write {size} . write count0 . write count7 . meet . read count3 waitall . wait on1 . read {way}"
      - "read count1 waitall . read waitall . meet . write {size} n3"
      - "delay on1 . write {size} n20 . write from1 to0 {size} . read . read from1 to0"
  datatypes:
    kind: program
    matrix: *everywhere
    with:
      size: [count12, count8400, count100000]
      type: [words, iov, scattered, generic, registered, allocated]
    steps:
      - "write {size} {type} . read {type}"
      - "read waitall {type} . meet . write {size}"
      - "write {size} . meet . linger . read count4 {type} . read"
      # Elements that two writes share.
      - "write count3 . write {size} . write count5 . read words"
  options:
    kind: program
    matrix: *everywhere
    with:
      size: [count5, count100000]
      common: [callback, own, own callback, forced, fast, host, bytes, rubbish]
      plain: [callback, forced, fast, host, bytes, rubbish]
      type: [words, iov, generic]
      flag: [deferred, forced]
      deferred: [deferred, deferred callback]
    steps:
      - "write {size} {common} . meet . linger . read {common}"
      - "read waitall {common} . meet . write {size} multi"
      - "write count3 . write {size} . meet . linger . read waitall {plain}"
      - "write count4000000 forced . read"
      - "read waitall {deferred} . meet . write {size} bytes {deferred}"
      - "read waitall {type} {flag} . meet . write count12 {type} {flag}"
      - "write count5 deferred . read"
      - "write count5 . read polled deferred callback"
  every_size:
    kind: program
    matrix: *everywhere
    with: {first: [0, 7680, 8192]}
    steps: "write count{first} n512 growing . read"
  forced:
    kind: program
    matrix: *forced
    with: &forced_words
      size: [count1, count200, count1000, count8400, count70000]
      types: ["", iov, generic]
    steps: &forced_steps "read waitall {types} . meet . write {size} n2 {types}"
  # Its request has ended with an error before, or is the caller's and holds rubbish.
  used_requests:
    kind: program
    matrix: *everywhere
    steps:
      - "recv cancelled n8 . wait . meet . write count8 n2 . meet . linger . read waitall"
      - "write count8 n2 . meet . linger . read waitall own"
  forced_crossed:
    kind: program
    profile: full
    matrix: *crossed
    with: *forced_words
    steps: *forced_steps
  on_hardware:
    kind: program
    profile: full
    matrix: *hardware
    with: *forced_words
    steps: *forced_steps
  big:
    kind: program
    profile: full
    matrix: *everywhere
    with: {size: [count2147483649, count4294967297]}
    steps: "read waitall callback . meet . write {size}"
