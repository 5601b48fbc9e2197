# Active messages. docs/ucx.md has the steps.
format: 1
suite: test_ucp_am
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
      - {transfer: am, ranks: 2, transport: [default, posix, sysv, cma, tcp], count: *sizes, repeat: 2}
      - {transfer: am, ranks: [1, 3], job: [process, threads], count: *sizes}
  hardware:
    kind: transfer
    profile: full
    matrix: {transfer: am, ranks: 2, transport: [knem, xpmem, rc, ud, dc], count: *sizes, repeat: 2}
  handlers:
    kind: program
    matrix: *everywhere
    with:
      size: [count0, count100, count100000]
      protocol: ["", eager, rndv]
      use: [inside, kept, fetched, dropped, released, kept persistent, fetched persistent whole]
    steps:
      # Later messages pass through the library while the first is kept.
      - "amsend {size} header8 {protocol} . amsend count9000 . meet . amrecv {use} . amrecv"
      - "amsend count100000 rndv . amrecv refused"
  headers:
    kind: program
    matrix: *everywhere
    with:
      size: [count0, count8, count20000]
      header: [header1, header100, header4096]
      flag: ["", reply, copied, reply eager, reply rndv]
    steps:
      - "amsend {size} {header} {flag} . amrecv"
      # More than a queue in shared memory holds, so that some are sent after their call has returned.
      - "delay on1 . amsend {size} header100 {flag} n100 . amrecv n100 kept"
  datatypes:
    kind: program
    matrix: *everywhere
    with:
      size: [count0, count12, count8400, count100000]
      protocol: [eager, rndv]
      type: [words, iov, scattered, generic, registered, allocated]
    steps:
      - "amsend {size} header8 {protocol} {type} . amrecv"
      - "amsend {size} header8 {protocol} . amrecv fetched persistent {type}"
  options:
    kind: program
    matrix: *everywhere
    with:
      size: [count5 eager, count100000 rndv]
      common: [callback, own, own callback, deferred, deferred callback, forced, fast, host, bytes, rubbish]
      whole: [count0, count12]
      type: ["", words, iov, generic]
      flag: [deferred, forced]
      told: [info, info callback, info deferred]
    steps:
      - "amsend {size} {common} . amrecv fetched persistent {common}"
      - "amsend {size} multi . amrecv inside persistent {told}"
      - "amsend {whole} {type} {flag} . amrecv"
      - "amsend {whole} . amrecv inside persistent {type} {flag}"
  every_size:
    kind: program
    matrix: *everywhere
    with: {first: [0, 7680, 8192]}
    steps:
      - "amsend count{first} header8 n512 growing . amrecv n512"
      - "amsend count{first} n512 growing reply . amrecv n512 kept"
  forced:
    kind: program
    matrix: *forced
    with: &forced_words
      size: [count0, count1, count200, count992, count1000, count8400, count70000, count600000]
      types: ["", iov, generic]
    steps: &forced_steps
      - "amsend {size} header8 {types} . amrecv {types}"
      - "amsend {size} header100 reply {types} . amrecv kept"
  among_three:
    kind: program
    matrix: {ranks: 3, job: [process, threads]}
    with: {size: [count8, count20000, count300000]}
    steps: "amsend ring {size} header8 reply n10 . amrecv ring kept n10"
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
  every_other_size:
    kind: program
    profile: full
    matrix: *everywhere
    with: {first: [0, 1024, 2048, 3072, 4096, 5120, 6144, 7168, 8192, 9216, 10240, 11264, 12288, 13312, 14336, 15360, 16384, 32256, 65024]}
    steps: "amsend count{first} header8 n1024 growing . amrecv n1024"
  big:
    kind: program
    profile: full
    matrix: *everywhere
    with:
      size: [count2147483649, count4294967297]
      protocol: [eager, rndv]
    steps: "amsend {size} header8 {protocol} . amrecv callback"
