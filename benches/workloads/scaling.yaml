# 400,000 small cases, of which each operation has a tenth.
format: 1
suite: workload
api: ucc
scenarios:
  scaling:
    kind: collective
    matrix:
      collective: reduce
      ranks: 4
      root: [0, 1, 2, 3]
      form: [blocking, persistent]
      type: [int8, int16, int32, int64, uint8, uint16, uint32, uint64]
      op: [sum, prod, max, min, land, lor, lxor, band, bor, bxor]
      count: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]
      in_flight: [1, 2, 3, 4, 5]
      repeat: [3, 4, 5, 6, 7]
