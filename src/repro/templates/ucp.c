{% for type, names in [("byte *", ["buffer", "header"]), ("void *", ["request"]), ("ucp_dt_iov_t *", ["iov"]), ("ucp_dt_iov_t ", ["whole"]), ("ucp_mem_h ", ["handle"]), ("uint64_t ", ["operand", "reply"])] %}
{% for name in names if name ~ "[" in code %}
static {{ type }}{{ name }}[{{ operations }}];
{% endfor %}
{% endfor %}
{% if "info[" in code or "on_tagged" in code or "on_received" in code %}
static ucp_tag_recv_info_t info[{{ operations }}];
{% endif %}
{% for name, declaration in [("&probed", "ucp_tag_recv_info_t probed"), ("(message = ", "ucp_tag_message_h message"), ("(lent = ", "void *lent"), ("&direct", "void *direct"), ("is_direct", "int is_direct"), ("&param", "ucp_request_param_t param"), ("listener = ", "ucp_listener_h listener")] if name in code %}
static {{ declaration }};
{% endfor %}
{% if "told[" in code %}

static struct told { int calls, status; } told[{{ operations }}];
static void on_done(void *request, ucs_status_t status, void *it)
{ *(struct told *)it = (struct told){((struct told *)it)->calls + 1, status}; }
{% endif %}
{% if "on_received" in code %}
static void on_received(void *request, ucs_status_t status, size_t length, void *it)
{
    info[(struct told *)it - told].length = length, on_done(request, status, it);
}
{% endif %}
{% if "on_tagged" in code %}
static void on_tagged(void *request, ucs_status_t status, const ucp_tag_recv_info_t *message, void *it)
{
    if (status == UCS_OK) info[(struct told *)it - told] = *message;
    on_done(request, status, it);
}
{% endif %}
{% if "own_request(" in code %}

/* The library's part of a request lies before the pointer that it is given. */
static void *own_request(void)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_REQUEST_SIZE};
    OK(ucp_context_query(context, &attributes));
    size_t size = (attributes.request_size + 15) / 16 * 16;
    return memset(malloc(size), 0xed, size) + size;
}

static ucs_status_t wait_for_own(ucs_status_ptr_t own)
{
    while (UCS_PTR_IS_PTR(own) && ucp_request_check_status(own) == UCS_INPROGRESS) progress();
    return UCS_PTR_IS_PTR(own) ? ucp_request_check_status(own) : UCS_PTR_STATUS(own);
}
{% endif %}
{% if "cut(" in code %}

/* A copy in pieces that lie apart, and that grow or shrink. In a small buffer some are empty. */
static ucp_dt_iov_t *cut(byte *start, size_t size, size_t count, int grow)
{
    ucp_dt_iov_t *pieces = calloc(count, sizeof *pieces);
    for (size_t i = 0; i < count; start += pieces[i++].length) {
        size_t step = grow ? i : count - 1 - i;
        pieces[i].length = size * (step + 1) * (step + 1) / (count * count) - size * step * step / (count * count);
        pieces[i].buffer = memcpy(blank(pieces[i].length), start, pieces[i].length);
    }
    return pieces;
}
{% endif %}
{% if "join(" in code|replace("pthread_join(", "") %}

static ucp_dt_iov_t *join(byte *start, ucp_dt_iov_t *pieces, size_t count)
{
    for (size_t i = 0; pieces && i < count; start += pieces[i++].length) {
        untouched(pieces[i].buffer, pieces[i].length, pieces[i].length);
        memcpy(start, pieces[i].buffer, pieces[i].length);
    }
    return NULL;
}
{% endif %}
{% if "generic()" in code %}

/* A generic datatype whose buffer and state is one ucp_dt_iov_t. */
static _Atomic int open_states;
static void *start_unpack(void *unused, void *it, size_t count) { EXPECT(count, 7); open_states++; return it; }
static void *start_pack(void *unused, const void *it, size_t count) { return start_unpack(unused, (void *)it, count); }
static size_t size_of(void *it) { return ((ucp_dt_iov_t *)it)->length; }
static void *at(void *it, size_t offset) { return ((ucp_dt_iov_t *)it)->buffer + offset; }
static size_t pack(void *it, size_t from, void *to, size_t most)
{ return most = MIN(most, size_of(it) - from), memcpy(to, at(it, from), most), most; }
static ucs_status_t unpack(void *it, size_t to, const void *from, size_t n) { return memcpy(at(it, to), from, n), 0; }
static void finish(void *it) { open_states--; }
static ucp_generic_dt_ops_t callbacks = {start_pack, start_unpack, size_of, pack, unpack, finish};
static ucp_datatype_t generic(void) { ucp_datatype_t it; OK(ucp_dt_create_generic(&callbacks, NULL, &it)); return it; }
{% endif %}
{% if "arrived[" in code %}

static volatile struct arrival { size_t room, times, length, attributes; void *data, *reply_ep; } arrived[{{ operations }}];
{% endif %}
{{ functions -}}
{% if "in_new_thread" in code %}

/* A serialized worker is handed to a new thread for each turn. */
static void *take_turn(void *unused) { return ucp_worker_progress(worker), unused; }
static unsigned in_new_thread(ucp_worker_h unused)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, take_turn, NULL) || pthread_join(thread, NULL), 0);
    return 1;
}
{% endif %}
{% if "is_helping" in code %}

/* A second thread makes progress all the while. */
static pthread_t helper;
static volatile int is_helping;
static void *help(void *unused) { while (is_helping) progress(); return unused; }
{% endif %}
{% if "turn = asleep" in code or "check_signal(" in code %}

static int is_armed(void)
{
    ucs_status_t status = ucp_worker_arm(worker);
    EXPECT(status == UCS_OK || status == UCS_ERR_BUSY, 1);
    return status == UCS_OK;
}

static int has_event(int timeout)
{
    struct pollfd descriptor = {.events = POLLIN};
    OK(ucp_worker_get_efd(worker, &descriptor.fd));
    return poll(&descriptor, 1, timeout);
}
{% endif %}
{% for manner in ["asleep", "blocked"] if "turn = " ~ manner in code %}

/* It sleeps only after a turn without progress, and once its caller has looked at the request again. */
static unsigned {{ manner }}(ucp_worker_h own)
{
    static int is_idle;
    if (is_idle{{ ") OK(ucp_worker_wait(own))" if manner == "blocked" else " && is_armed()) has_event(-1)" }};
    return is_idle = !ucp_worker_progress(own), 1;
}
{% endfor %}
{% if "check_signal(" in code %}

static void check_signal(void)
{
    while (ucp_worker_progress(worker) || !is_armed()) {}
    OK(ucp_worker_signal(worker));
    EXPECT(has_event(0), 1);
}
{% endif %}
{% if "contend(" in code %}

static uint64_t apply(ucp_atomic_op_t code, int peer, int size, uint64_t value, uint64_t compared)
{
    uint64_t given = code == UCP_ATOMIC_OP_CSWAP ? compared : value, old = value;
    OK(wait_for(ucp_atomic_op_nbx(ep[peer], code, &given, 1, windows[peer].address, key[peer], PARAM(.reply_buffer = &old,
            .datatype = ucp_dt_make_contig(size), .op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER))));
    return size == 4 ? (uint32_t)old : old;
}

/* Each rank turns a bit of its own over and back. With SWAP they pass tokens round, of which none may be lost. */
static void contend(ucp_atomic_op_t code, int peer, int size, uint64_t first, int times)
{
    uint64_t top = 1ul << (8 * size - 1), bit = top >> rank, seen = first, token = first ^ bit, tokens[MOST_RANKS], guess, sum = 0;
    meet(EVERYONE);
    for (int i = 0; i < 2 * times; i++) {
        uint64_t own = (first & bit) ^ (i % 2 ? bit : 0);
        if (code == UCP_ATOMIC_OP_SWAP) token = apply(code, peer, size, token, 0), seen = own;
        else if (code == UCP_ATOMIC_OP_CSWAP)
            do guess = (seen & ~bit) | own, seen = apply(code, peer, size, guess ^ bit, guess); while (seen != guess && (seen & bit) == own);
        else if (code == UCP_ATOMIC_OP_AND || code == UCP_ATOMIC_OP_OR)
            seen = apply(own ? UCP_ATOMIC_OP_AND : UCP_ATOMIC_OP_OR, peer, size, own ? ~bit : bit, 0);
        else seen = apply(code, peer, size, own && code == UCP_ATOMIC_OP_ADD ? -bit : bit, 0);
        EXPECT(seen & bit, own);
    }
    share(&token, tokens, sizeof token, EVERYONE);
    for (int i = 0; i < ranks; i++) sum += tokens[i] - (first ^ top >> i);
    if (code == UCP_ATOMIC_OP_SWAP && rank == 0) EXPECT(sum + apply(code, peer, size, first, 0), first);
    meet(EVERYONE);
}
{% endif %}

int main(int argc, char **argv)
{
    start_ranks({{ p.world }}, argc, argv);
{{ settings }}{{ main }}    _exit(0);
}
