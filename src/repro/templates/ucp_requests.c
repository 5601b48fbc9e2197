/* One call that takes a ucp_request_param_t. Its data is stretches of endless streams of bytes. */
enum { OPS = {{ operations }}, GUARD = 1024, GAP = 8, FILLER = 0xa5, ANY_STATUS = 99 };
enum { GENERIC = 1, ALLOCATED = 2, RUBBISH = 4, INSIDE = 8, KEPT = 16, FETCHED = 32, DROPPED = 64, RELEASED = 128, REFUSED = 256, PERSISTENT = 512, WHOLE = 1024, LENT = 2048 };
struct stretch { size_t length, stream, first; };
#define DATA(...) .data = (struct stretch[]){__VA_ARGS__}, .stretches = sizeof((struct stretch[]){__VA_ARGS__}) / sizeof(struct stretch)

static struct op {
    enum { OTHER, SOURCE, TAGGED, ACTIVE, STREAM, ATOMIC } kind;
    size_t room, length, unit, pieces, header_length, stretches;
    uint64_t tag, old, operand, reply;
    int traits, status;
    uint32_t mask, flags, sent_flags;
    struct stretch *data;
    unsigned char *memory, *start, *header, *own;
    ucp_dt_iov_t iov[40];
    ucp_mem_h memh;
    ucp_request_param_t param;
    void *buffer, *request, *message, *kept, *reply_ep, *called_with;
    size_t count;
    ucp_tag_recv_info_t info;
    volatile int is_called, is_finished, has_arrived, callbacks, callback_status, open_states;
} ops[OPS], *op;

static size_t size_of(const struct op *op) { return GUARD + op->room + GAP * (op->pieces - 1) + GUARD; }

/* The pieces lie in reverse order. They grow in a source, and shrink in a destination. */
static size_t cut(const struct op *op, size_t piece)
{
    size_t steps = op->kind == SOURCE ? piece : op->pieces - piece, grown = op->room * steps * steps / (op->pieces * op->pieces);
    return op->kind == SOURCE ? grown : op->room - grown;
}

static void view(struct op *op, size_t skipped)
{
    for (size_t i = 0; i < op->pieces; i++) {
        size_t length = cut(op, i + 1) - cut(op, i), less = skipped < length ? skipped : length;
        op->iov[i] = (ucp_dt_iov_t){op->start + op->room - cut(op, i + 1) + GAP * (op->pieces - 1 - i) + less, length - less};
        skipped -= less;
    }
    op->buffer = op->traits & GENERIC ? (void *)op : op->pieces > 1 ? op->iov : op->iov[0].buffer;
    op->count = op->traits & GENERIC ? 7 : op->pieces > 1 ? op->pieces : op->iov[0].length / op->unit;
}

static inline size_t copy(struct op *op, size_t offset, void *other, size_t most, int inwards)
{
    size_t done = 0;
    for (size_t i = 0; i < op->pieces; i++) {
        size_t skipped = offset < op->iov[i].length ? offset : op->iov[i].length, part = op->iov[i].length - skipped;
        char *own = (char *)op->iov[i].buffer + skipped;
        part = part < most - done ? part : most - done;
        memcpy(inwards ? own : (char *)other + done, inwards ? (char *)other + done : own, part);
        offset -= skipped, done += part;
    }
    return done;
}

/* Writes the data, or else compares it. A byte that has been compared becomes filler. */
static void walk(struct op *op, size_t at, int writes)
{
    size_t piece = 0, done = 0;
    view(op, at);
    for (struct stretch *it = op->data; it < op->data + op->stretches; it++)
        for (size_t i = 0; i < it->length; i++, at++) {
            while (done == op->iov[piece].length)
                piece++, done = 0;
            unsigned char *byte = (unsigned char *)op->iov[piece].buffer + done++, right = ((it->first + i) % 509 * 131 + it->stream * 17 + round_number) % 163;
            if (!writes && *byte != right)
                FAIL("byte %zu of a buffer of %zu is %d%s, expected %d", at, op->room, *byte, *byte == FILLER ? " as it was" : "", right);
            *byte = writes ? right : FILLER;
        }
}

static void check_buffer(struct op *op, size_t skipped)
{
    walk(op, skipped, 0);
    for (size_t i = 0; i < op->pieces && !op->data; i++)
        memset(op->iov[i].buffer, FILLER, op->iov[i].length);
    for (size_t i = 0; i < size_of(op); i++)
        if (op->memory[i] != FILLER && i - GUARD >= skipped)
            FAIL("a byte outside the data was written, at %ld in a buffer of %zu", (long)i - GUARD, op->room);
}

/* With `flags` of -1 the library is not told of the memory. */
static void get_memory(struct op *op, int flags)
{
    ucp_mem_map_params_t params = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS, .flags = flags};
    ucp_mem_attr_t attributes = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS};
    op->unit += !op->unit, op->pieces += !op->pieces;
    op->data = op->data ? memcpy(malloc(op->stretches * sizeof *op->data), op->data, op->stretches * sizeof *op->data) : NULL;
    if (flags >= 0 && (flags & UCP_MEM_MAP_ALLOCATE)) {
        params.length = size_of(op);
        OK(ucp_mem_map(context, &params, &op->memh) || ucp_mem_query(op->memh, &attributes));
        op->memory = attributes.address;
    } else {
        REQUIRE((op->memory = mmap(NULL, size_of(op), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED);
        params.address = op->memory + GUARD, params.length = op->room + !op->room;
        OK(flags >= 0 ? ucp_mem_map(context, &params, &op->memh) : 0);
    }
    op->start = (unsigned char *)memset(op->memory, FILLER, size_of(op)) + GUARD;
}
{% if "generic" in used %}

static void *start_unpack(void *unused, void *buffer, size_t count)
{
    EXPECT(count, 7, "the count of a generic datatype");
    return (void)unused, __sync_add_and_fetch(&((struct op *)buffer)->open_states, 1), buffer;
}

static void *start_pack(void *unused, const void *buffer, size_t count) { return start_unpack(unused, (void *)buffer, count); }
static size_t pack(void *state, size_t offset, void *to, size_t most) { return copy(state, offset, to, most, 0); }
static void finish_state(void *state) { __sync_sub_and_fetch(&((struct op *)state)->open_states, 1); }

static size_t packed_size(void *state)
{
    size_t size = 0;
    for (size_t i = 0; i < ((struct op *)state)->pieces; i++)
        size += ((struct op *)state)->iov[i].length;
    return size;
}

static ucs_status_t unpack(void *state, size_t offset, const void *from, size_t length)
{
    EXPECT(copy(state, offset, (void *)from, length, 1), length, "the room for what is unpacked");
    return UCS_OK;
}
{% endif %}

static void on_sent(void *request, ucs_status_t status, void *own)
{
    struct op *op = own;
    op->called_with = request, op->callback_status = status, op->callbacks++;
}

static void on_received(void *request, ucs_status_t status, size_t length, void *own) { ((struct op *)own)->info.length = length, on_sent(request, status, own); }

static void on_tagged(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info, void *own)
{
    if (status == UCS_OK)
        ((struct op *)own)->info = *info;
    on_sent(request, status, own);
}

{% if "amrecv" in used %}
static void set_handler(struct op *op);

{% endif %}
/* The fields that the mask does not name are zero, or rubbish. */
static inline void prepare(int number, struct op described)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_REQUEST_SIZE};
    *(op = &ops[number]) = described;
    get_memory(op, op->traits & ALLOCATED ? UCP_MEM_MAP_ALLOCATE : {{ "op->mask & UCP_OP_ATTR_FIELD_MEMH ? 0 : " if "registered" in used }}-1);
    if (op->kind == SOURCE)
        walk(op, 0, 1);
    view(op, 0);
    memset(&op->param, op->traits & RUBBISH ? 0xed : 0, sizeof op->param);
    op->param.op_attr_mask = op->mask | (op->flags ? UCP_OP_ATTR_FIELD_FLAGS : 0);
    op->param.flags = op->flags ? op->flags : op->param.flags;
    if (op->mask & UCP_OP_ATTR_FIELD_REQUEST) {
        OK(ucp_context_query(context, &attributes));
        size_t size = (attributes.request_size + 15) / 16 * 16;
        op->own = memset(malloc(size), 0xed, size), op->param.request = op->own + size;
    }
    if (op->mask & UCP_OP_ATTR_FIELD_CALLBACK) {
        op->param.user_data = op, op->param.cb.send = on_sent;
        if (op->kind == TAGGED)
            op->param.cb.recv = on_tagged;
        else if (op->kind == ACTIVE || op->kind == STREAM)
            op->param.cb.recv_stream = on_received;
    }
    if (op->mask & UCP_OP_ATTR_FIELD_DATATYPE)
        op->param.datatype = op->pieces > 1 ? ucp_dt_make_iov() : ucp_dt_make_contig(op->unit);
{% if "generic" in used %}
    if (op->traits & GENERIC)
        OK(ucp_dt_create_generic(&(ucp_generic_dt_ops_t){start_pack, start_unpack, packed_size, pack, unpack, finish_state}, NULL, &op->param.datatype));
{% endif %}
    if (op->mask & UCP_OP_ATTR_FIELD_REPLY_BUFFER)
        op->param.reply_buffer = &op->reply;
    if (op->mask & UCP_OP_ATTR_FIELD_MEMORY_TYPE)
        op->param.memory_type = UCS_MEMORY_TYPE_HOST;
    if (op->mask & UCP_OP_ATTR_FIELD_RECV_INFO)
        op->param.recv_info.length = op->kind == TAGGED ? (void *)&op->info : &op->info.length;
{% if "registered" in used %}
    if (op->mask & UCP_OP_ATTR_FIELD_MEMH)
        op->param.memh = op->memh;
{% endif %}
{% if "amrecv" in used %}
    op->header = op->header_length ? malloc(op->header_length) : NULL;
    for (size_t i = 0; i < op->header_length; i++)
        op->header[i] = 1 + (op->tag + i) % 251;
    if (op->kind == ACTIVE)
        set_handler(op);
{% endif %}
}

/* A call that cannot complete at once, as FORCE_IMM_CMPL demands, is made again without the flag. */
#define CALL(call) (op->info = (ucp_tag_recv_info_t){-1, -1}, op->request = (call), must_repeat(op) ? op->request = (call) : NULL, returned(op))
#define START(number, call) (op = &ops[number], CALL(call), UCS_PTR_IS_PTR(op->request) ? (void)0 : finish(number, progress))

static inline int must_repeat(struct op *op)
{
    int is_forced = op->param.op_attr_mask & UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL;
    if (is_forced && UCS_PTR_IS_PTR(op->request))
        FAIL("a call returned a request, which FORCE_IMM_CMPL rules out");
    op->param.op_attr_mask &= ~UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL;
    return is_forced && UCS_PTR_STATUS(op->request) == UCS_ERR_NO_RESOURCE;
}

static inline void returned(struct op *op)
{
    if (!op->request && (op->mask & UCP_OP_ATTR_FLAG_NO_IMM_CMPL))
        FAIL("a call returned NULL, which NO_IMM_CMPL rules out");
    REQUIRE(!UCS_PTR_IS_PTR(op->request) || !op->own || op->request == op->param.request);
    op->is_called = 1;
}

/* Waits for the last call, and tells whether the library has given its length. */
static int complete(struct op *op, void (*idle)(void))
{
    int has_callback = op->mask & UCP_OP_ATTR_FIELD_CALLBACK, is_request = UCS_PTR_IS_PTR(op->request), status = UCS_PTR_STATUS(op->request);
    for (; status == UCS_INPROGRESS; status == UCS_INPROGRESS ? idle() : (void)0)
        status = op->kind == TAGGED && !has_callback   ? ucp_tag_recv_request_test(op->request, &op->info)
                 : op->kind == STREAM && !has_callback ? ucp_stream_recv_request_test(op->request, &op->info.length)
                                                       : ucp_request_check_status(op->request);
{% if "multiple" in used %}
    progress(); /* The other thread holds the worker's lock until a callback has returned. */
{% endif %}
    EXPECT(op->callbacks, is_request && has_callback, "the number of callbacks");
    REQUIRE(!op->callbacks || (op->called_with == op->request && op->callback_status == status));
    if (is_request && !op->own)
        ucp_request_free(op->request);
    op->is_called = op->callbacks = 0, op->param.op_attr_mask |= op->mask;
    if (status != op->status && op->status != ANY_STATUS)
        FAIL("an operation ended with \"%s\", expected \"%s\"", ucs_status_string(status), ucs_status_string(op->status));
    return op->status == UCS_OK && (op->kind == STREAM || (is_request ? has_callback || op->kind == TAGGED : op->mask & UCP_OP_ATTR_FIELD_RECV_INFO));
}

static void check_info(struct op *op, ucp_tag_recv_info_t info)
{
    EXPECT(info.length, op->length, "the length of the message");
    EXPECT(op->kind == TAGGED ? info.sender_tag : op->tag, op->tag, "the tag of the message");
}

/* Above a value of 32 bits lies what must be neither used nor written. */
static uint64_t widened(const struct op *op, uint64_t value) { return op->unit == 4 ? 0xededededul << 32 | (uint32_t)value : value; }

/* The check leaves filler in a source, as a caller may reuse it from now on. */
static void finish(int number, void (*idle)(void))
{
    struct op *op = &ops[number];
    if (!op->memory || op->is_finished)
        return;
    while (op->kind == ACTIVE && !op->has_arrived)
        idle();
    int fetches = op->is_called && (op->mask & UCP_OP_ATTR_FIELD_REPLY_BUFFER);
    if (op->is_called && complete(op, idle) && op->kind >= TAGGED && op->kind <= STREAM)
        check_info(op, op->info);
    EXPECT(fetches ? op->reply : 0, fetches ? widened(op, op->old) : 0, "the old value of the counter");
    check_buffer(op, 0);
    for (size_t i = 0; i < op->header_length; i++)
        op->header[i] = 0;
    op->operand = ~op->operand, op->is_finished = 1;
}

static inline int is_unfinished(struct op *op) { return op->is_called && ucp_request_check_status(op->request) == UCS_INPROGRESS; }
static inline void forget(struct op *op) { (void)(op->is_called && (ucp_request_free(op->request), op->is_called = 0)); }

static void release(struct op *op)
{
    EXPECT(op->callbacks, 0, "the number of callbacks after the end");
    EXPECT(op->open_states, 0, "the starts of a generic datatype less the finishes");
    if (op->traits & GENERIC)
        ucp_dt_destroy(op->param.datatype);
    OK(op->memh ? ucp_mem_unmap(context, op->memh) : 0);
    *op = (struct op){0};
}
