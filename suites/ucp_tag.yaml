# Tagged messages. docs/ucx.md has the steps.
format: 1
suite: test_ucp_tag
api: ucp
anchors:
  # On both sides of the limits of short, buffered, zero-copy and rendezvous messages.
  sizes: &sizes [0, 1, 7, 8, 31, 92, 93, 100, 101, 255, 1023, 2Ki, 4Ki+1, 8Ki-1, 8Ki, 8256, 8257, 16Ki+3, 64Ki-1, 64Ki, 256Ki+1, 1Mi, 4Mi+5]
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
      - {transfer: tag, ranks: 2, transport: [default, posix, sysv, cma, tcp], count: *sizes, late: [false, true], repeat: 2}
      - {transfer: tag, ranks: [1, 3], job: [process, threads], count: *sizes}
  hardware:
    kind: transfer
    profile: full
    matrix: {transfer: tag, ranks: 2, transport: [knem, xpmem, rc, ud, dc], count: *sizes, late: [false, true], repeat: 2}
  crossed:
    kind: transfer
    profile: full
    matrix: {transfer: tag, ranks: 3, job: [process, threads], transport: [posix, tcp], count: *sizes, late: true, repeat: 2}
  matching:
    kind: program
    matrix: *everywhere
    with:
      size: [count8, count20000, count300000]
      wild: [anytag, anysource, anytag anysource]
      take: [probed, matched]
    steps: &matching
      - "recv tag1 . recv tag2 . meet . send tag2 {size} . send tag1 count5"
      - "send tag1 {size} . send tag2 count5 . meet . recv tag2 . recv tag1"
      - "send tag1 {size} . send tag2 count5 . recv tag1 {wild} . recv tag2 {wild}"
      - "recv tag2 . recv tag1 {wild} . recv tag3 {wild} . meet . send tag1 {size} . send tag2 . send tag3 count9"
      - "send tag1 count9 . send tag2 {size} . recv tag2 {take} . recv tag1 {take} anytag"
      - "ssend {size} . linger . meet . recv"
      - "ssend {size} . meet . recv {take}"
      - "recv . meet . ssend {size} . ssend from1 to0 {size} . recv from1 to0"
  ordering:
    kind: program
    matrix: *everywhere
    with: {size: [count0, count100, count9000]}
    steps:
      - "send count300000 . send count8 . send count20000 . send count0 . meet . recv n4"
      - "recv n4 . meet . send count300000 . send count8 . send count20000 . send count0"
      # More than a queue in shared memory holds, while the receiver is away.
      - "delay on1 . send {size} n150 . recv n150"
      - "recv n150 . meet . delay on1 . send {size} n150 . send from1 to0 {size} n150 . recv from1 to0 n150"
  endings:
    kind: program
    matrix: *everywhere
    with:
      size: [count8, count20000, count300000]
      type: ["", iov, generic]
      told: ["", callback]
    steps: &endings
      - "recv truncated {type} . meet . send {size} . send tag1 count9 . recv tag1"
      - "send {size} . recv probed truncated count4 {type} callback"
      - "ssend {size} . recv matched truncated count0"
      - "send {size} . recv count400000 {type}"
      - "recv tag1 . recv cancelled {type} {told} . recv tag2 . meet . send tag1 . send tag2 . wait . meet . send . recv"
  # The library takes the requests of the later operations from those that have ended with an error.
  after_errors:
    kind: program
    matrix: *everywhere
    with:
      size: [count8, count300000]
      later:
        - "send {size} n4 . meet . linger . recv n4"
        - "amsend {size} n4 . amrecv n4 fetched"
        - "put {size} n2 . get {size} at600000 n2 . add fetching"
    steps: "recv cancelled n8 . recv from1 to0 cancelled n8 . wait . meet . {later}"
  datatypes:
    kind: program
    matrix: *everywhere
    with:
      size: [count0, count12, count8400, count300000]
      sent: [words, iov, scattered, generic, registered, allocated]
      taken: ["", iov, generic]
      other: [words, scattered, registered, allocated]
    steps:
      - "recv {taken} . meet . send {size} {sent}"
      - "send {size} . recv probed {other}"
      - "ssend {size} generic . recv probed {taken}"
  options:
    kind: program
    matrix: *everywhere
    with:
      size: [count5, count300000]
      common: [callback, own, own callback, deferred, deferred callback, forced, fast, host, bytes, rubbish]
      whole: [count0, count12]
      type: ["", words, iov, generic]
      flag: [deferred, forced]
      synchronous: [callback, own, own callback, deferred, deferred callback, fast, host, bytes, rubbish]
      told: [info, info callback, info deferred, info own]
      take: [probed, matched]
    steps:
      - "recv {common} . meet . send {size} {common}"
      - "ssend {size} {synchronous} . recv {take} {synchronous}"
      - "send {size} . recv matched forced"
      - "send count5 . recv probed forced"
      - "send count300000 . recv probed forced"
      - "send {size} multi . recv {take} {told}"
      - "recv {told} . meet . send {size}"
      - "recv {type} {flag} . meet . send {whole} {type} {flag}"
      - "send {whole} . recv matched {type} {flag}"
  # Each size up to here, so that no switch between protocols is stepped over.
  every_size:
    kind: program
    matrix: *everywhere
    with: {first: [0, 512, 1024, 1536, 2048, 2560, 3072, 3584, 4096, 4608, 5120, 5632, 6144, 6656, 7168, 7680, 8192]}
    steps: "send count{first} n512 growing . recv n512"
  forced:
    kind: program
    matrix: *forced
    with: &forced_words
      size: [count0, count1, count199, count200, count999, count1000, count8400, count70000, count600000]
      types: ["", iov, generic]
    steps: &forced_steps
      - "recv {types} . meet . send {size} {types}"
      - "ssend {size} {types} . recv matched"
      - "send {size} allocated . recv probed {types}"
      - "send {size} . recv truncated {types}"
  among_three:
    kind: program
    matrix: {ranks: 3, job: [process, threads]}
    with: {size: [count8, count20000, count300000]}
    steps:
      - "send from1 to0 {size} . send from2 to0 count9 . meet . recv from2 to0 anytag . recv from1 to0 anytag"
      - "recv ring n20 . ssend ring {size} n20"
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
  every_larger_size:
    kind: program
    profile: full
    matrix: *everywhere
    with: {first: [8704, 9728, 10752, 11776, 12800, 13824, 14848, 15872, 16896, 32256, 65024]}
    steps: "send count{first} n1024 growing . recv n1024"
  mixed:
    kind: transfer
    profile: full
    matrix: {transfer: [tag, am], ranks: 3, job: threads, transport: tcp, protocols: [v1, v2], thresholds: low, count: *sizes, late: [false, true], repeat: 2}
  big:
    kind: program
    profile: full
    matrix: *everywhere
    with:
      size: [count2147483649, count4294967297]
      types: ["", iov, generic]
    steps: "recv {types} callback . meet . send {size} {types}"
