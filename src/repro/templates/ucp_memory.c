{% if "open_window" in calls %}

/* A window begins with the counter of the atomic operations. */
static struct op window;
static uint64_t last_count, window_of[WORLD];
static char packed_keys[WORLD][1024];
static ucp_rkey_h key[WORLD];

static void open_window(int flags, uint64_t count, struct op described)
{
    struct op first;
    void *packed;
    size_t size;
    window = described, last_count = count;
    get_memory(&window, flags);
    first = window, first.data = &(struct stretch){window.room - 8, rank, 0}, first.stretches = 1;
    walk(&first, 8, 1), *(uint64_t *)window.start = {{ first_count }};
    OK(ucp_rkey_pack(context, window.memh, &packed, &size) || size > sizeof *packed_keys);
    memcpy(packed_keys[rank], packed, size), ucp_rkey_buffer_release(packed);
}

static inline void check_window(void)
{
    EXPECT(*(uint64_t *)window.start, last_count, "the counter");
    if (!window.is_finished++)
        check_buffer(&window, 8);
}
{% endif %}
{% if "copy_directly" in calls %}

static int copy_directly(int number, uint64_t remote, ucp_rkey_h rkey)
{
    void *pointer;
    op = &ops[number];
    return ucp_rkey_ptr(rkey, remote, &pointer) == UCS_OK && (copy(op, 0, pointer, op->room, op->kind != SOURCE), 1);
}
{% endif %}
{% if "operands(" in calls or "contend(" in calls %}

static const void *operands(struct op *op, ucp_atomic_op_t code, uint64_t operand, uint64_t compared)
{
    op->operand = widened(op, code == UCP_ATOMIC_OP_CSWAP ? compared : operand);
    op->reply = widened(op, code == UCP_ATOMIC_OP_CSWAP ? operand : ~op->old);
    return &op->operand;
}
{% endif %}
{% if "contend(" in calls %}

static uint64_t apply(ucp_atomic_op_t code, int peer, uint64_t operand, uint64_t compared)
{
    CALL(ucp_atomic_op_nbx(ep[peer], code, operands(op, code, operand, compared), 1, window_of[peer], key[peer], &op->param)), complete(op, progress);
    return op->unit == 4 ? (uint32_t)op->reply : op->reply;
}

/* Each rank turns a bit of its own over and back. With SWAP they pass tokens round, of which none may be lost. */
static void contend(int number, ucp_atomic_op_t code, int peer, int times)
{
    uint64_t top = 1ul << (8 * (op = &ops[number])->unit - 1), bit = top >> rank, seen = op->old, token = op->old ^ bit, tokens[WORLD], guess, sum = 0;
    meet(world, WORLD);
    for (int turn = 0; turn < 2 * times; turn++) {
        uint64_t own = (op->old & bit) ^ (turn % 2 ? bit : 0);
        if (code == UCP_ATOMIC_OP_SWAP)
            token = apply(code, peer, token, 0), seen = own;
        else if (code == UCP_ATOMIC_OP_CSWAP)
            do
                guess = (seen & ~bit) | own, seen = apply(code, peer, guess ^ bit, guess);
            while (seen != guess && (seen & bit) == own);
        else if (code == UCP_ATOMIC_OP_AND || code == UCP_ATOMIC_OP_OR)
            seen = own ? apply(UCP_ATOMIC_OP_AND, peer, ~bit, 0) : apply(UCP_ATOMIC_OP_OR, peer, bit, 0);
        else
            seen = apply(code, peer, own && code == UCP_ATOMIC_OP_ADD ? -bit : bit, 0);
        EXPECT(seen & bit, own, "the bit that only this rank changes");
    }
    gather(&token, tokens, sizeof token, world, WORLD);
    for (int i = 0; i < WORLD; i++)
        sum += tokens[i] - (op->old ^ top >> i);
    if (code == UCP_ATOMIC_OP_SWAP && rank == 0) {
        sum += apply(code, peer, op->old, 0);
        EXPECT(sum, op->old, "the sum of the values that were swapped");
    }
    meet(world, WORLD);
}
{% endif %}
