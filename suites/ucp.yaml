# UCX alone.
format: 1
suite: test_ucp_lifecycle
api: ucp
scenarios:
  thread_modes:
    kind: ucp_lifecycle
    matrix: {ranks: [1, 3], thread_mode: [single, serialized, multiple], repeat: 2}
  worker_failure:
    kind: worker_failure
    env: {UCX_MM_FIFO_SIZE: "3"}    # not a power of two
---
format: 1
suite: test_ucp_tag
api: ucp
anchors:
  # On both sides of the limits of short, buffered, zero-copy and rendezvous messages.
  sizes: &sizes [0, 1, 7, 8, 31, 92, 93, 100, 101, 255, 1023, 2Ki, 4Ki+1, 8Ki-1, 8Ki, 8256, 8257, 16Ki+3, 64Ki-1, 64Ki, 256Ki+1, 1Mi, 4Mi+5]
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
---
format: 1
suite: test_ucp_am
api: ucp
anchors:
  sizes: &sizes [0, 1, 8, 84, 85, 100, 255, 1023, 4Ki+1, 8Ki-1, 8Ki, 8257, 16Ki+3, 64Ki, 256Ki+1, 1Mi, 4Mi+5]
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
---
format: 1
suite: test_ucp_rma
api: ucp
anchors:
  sizes: &sizes [0, 1, 8, 84, 85, 100, 255, 1023, 4Ki+1, 8Ki-1, 8Ki, 8257, 16Ki+3, 64Ki, 256Ki+1, 1Mi, 4Mi+5]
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
