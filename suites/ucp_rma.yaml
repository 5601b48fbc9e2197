# Remote memory: put, get and atomic operations. docs/ucx.md has the steps.
format: 1
suite: test_ucp_rma
api: ucp
anchors:
  sizes: &sizes [0, 1, 8, 84, 85, 100, 255, 1023, 4Ki+1, 8Ki-1, 8Ki, 8257, 16Ki+3, 64Ki, 256Ki+1, 1Mi, 4Mi+5]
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
  sizes:
    kind: transfer
    matrix:
      - {transfer: [put, get], ranks: 2, transport: [default, posix, sysv, cma, tcp], count: *sizes, repeat: 2}
      - {transfer: [put, get], ranks: [1, 3], job: [process, threads], count: *sizes}
  hardware:
    kind: transfer
    profile: full
    matrix: {transfer: [put, get], ranks: 2, transport: [knem, xpmem, rc, ud, dc], count: *sizes, repeat: 2}
  memory:
    kind: program
    matrix: *everywhere
    with:
      size: [count0, count64, count300000]
      filled: [count4, count64, count300000]
      window: [nonblock, symmetric, locked, allocated, allocated nonblock]
      local: [registered, allocated, direct]
      type: [words, iov, scattered]
      allocated: ["", allocated]
    steps:
      - "window {window} . put {size} at3 . get {size} at400001"
      - "window {allocated} . put {size} {local} . get {size} at400000 {local}"
      - "window {allocated} . put {filled} {type}"
      - "put count0 iov"
  ordering:
    kind: program
    matrix: *everywhere
    with:
      window: [window, window allocated]
      size: [count8, count20000, count600000]
      flush: [flush, flush all]
    steps:
      - "{window} . put {size} . fence . put count8"
      - "{window} . put {size} . fence . get {size}"
      # More than a queue holds is still to be sent back when the put arrives.
      - "{window} . get count4000000 . fence . put count8 at3999992 . delay on0"
      - "{window} . get count8 . fence . put count8"
      - "{window} . put {size} n3 forgotten . fence . add wide . await"
      - "{window} . put {size} . {flush} . wait . meet . get from1 to1 {size}"
      - "{window} . put {size} forgotten . {flush} . wait . swap . await"
      - "{window} . delay on1 . put count100 n200 . get count100 at20000 n200 . {flush}"
  options:
    kind: program
    matrix: *everywhere
    with:
      window: [window, window allocated]
      size: [count64, count100000]
      common: [callback, own, own callback, deferred, deferred callback, forced, fast, host, bytes, rubbish]
      type: [bytes, words, iov]
      flag: [deferred, forced]
      request: [callback, own, deferred callback, forced, fast, rubbish]
      flush: [flush, flush all]
    steps:
      - "{window} . put {size} {common} . get {size} at100000 {common}"
      - "put {size} multi . {flush} {request}"
      - "{flush} {request}"
      - "put count0 {request} . get count0 {request}"
      - "put {size} {type} {flag}"
  every_size:
    kind: program
    matrix: *everywhere
    with: {first: [0, 7680, 8192], verb: [put, get]}
    steps: "{verb} count{first} n512 growing"
  forced:
    kind: program
    matrix: *forced
    with: &forced_words
      window: [window, window allocated]
      size: [count1, count200, count8400, count600000]
    steps: &forced_steps "{window} . put {size} . fence . get {size}"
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
    with: {size: [count2147483649, count4294967297], verb: [put, get]}
    steps: ["{verb} {size}", "{verb} count8 at4294967297"]
---
format: 1
suite: test_ucp_atomic
api: ucp
anchors:
  everywhere: &everywhere
    - {ranks: 1, transport: self, protocols: [default, v1]}
    - {ranks: 2, transport: [posix, sysv, cma, tcp]}
    - {ranks: 2, transport: [cma, tcp], protocols: v1}
scenarios:
  operations:
    kind: program
    matrix: *everywhere
    with: &words
      window: [window, window allocated]
      width: ["", wide]
      posted: [add, and, or, xor]
      fetched: [add fetching, and fetching, or fetching, xor fetching, swap, cswap, cswap missed]
    steps: &steps
      - "{window} . {posted} {width} n3"
      - "{window} . {fetched} {width} . fence . {fetched} {width}"
      - "{window} . delay on1 . add {width} n200 forgotten . fence . add fetching wide"
  options:
    kind: program
    matrix: *everywhere
    with:
      window: [window, window allocated]
      common: [callback, deferred, deferred callback, forced, fast, host, rubbish]
      own: [own, own callback]
    steps:
      - "{window} . xor {common} . fence . add wide fetching {common}"
      - "{window} . xor own deferred . fence . add wide fetching {own}"
      - "xor own"
  contention:
    kind: program
    matrix:
      - {ranks: 2, transport: [posix, sysv, cma, tcp]}
      - {ranks: 2, transport: [cma, tcp], protocols: v1}
      - {ranks: 3, job: [process, threads]}
    with: &contention
      window: [window, window allocated]
      width: ["", wide]
      verb: [add, and, or, xor, swap, cswap]
    steps: "{window} . {verb} {width} contended n20"
  long_contention:
    kind: program
    profile: full
    matrix: {ranks: [2, 4], transport: [posix, sysv], protocols: [v1, v2]}
    with: *contention
    # Only here do the ranks' own processors work on the counter at the same time.
    steps: "window allocated . {verb} {width} contended n20000"
  on_hardware:
    kind: program
    profile: full
    matrix: {ranks: 2, transport: [knem, xpmem, rc, ud, dc]}
    with: *words
    steps: *steps
