#include "ranks.h"

/* A UCX worker with its endpoints, and buffers whose bytes can be checked. */
#include <netdb.h>
#include <stdarg.h>
#include <sys/param.h>
#include <ucp/api/ucp.h>
#include <ucs/debug/log_def.h>

static ucp_context_h context;
static ucp_worker_h worker;
static ucp_ep_h ep[MOST_RANKS];
static struct { char bytes[4096]; } addresses[MOST_RANKS];
/* What each endpoint's error handler was told. */
static volatile ucs_status_t errors[MOST_RANKS];
/* A case may make progress in another way, and may leave messages that nobody receives. */
static unsigned (*turn)(ucp_worker_h) = ucp_worker_progress;
static const char *leak = "was not returned to mpool";

#define PARAM(...) &(ucp_request_param_t){__VA_ARGS__}

static void progress(void) { (void)(worker && !turn(worker) && sched_yield()); }

/* What a call came to. The request is freed. */
static inline ucs_status_t wait_for(ucs_status_ptr_t request)
{
    ucs_status_t status = UCS_PTR_STATUS(request);
    while (UCS_PTR_IS_PTR(request) && (status = ucp_request_check_status(request)) == UCS_INPROGRESS)
        progress();
    if (UCS_PTR_IS_PTR(request))
        ucp_request_free(request);
    return status;
}

static inline ucs_status_t wait_for_tag(ucs_status_ptr_t request, ucp_tag_recv_info_t *info)
{
    while (UCS_PTR_IS_PTR(request) && ucp_tag_recv_request_test(request, info) == UCS_INPROGRESS)
        progress();
    return wait_for(request);
}

static inline ucs_status_t wait_for_stream(ucs_status_ptr_t request, size_t *length)
{
    while (UCS_PTR_IS_PTR(request) && ucp_stream_recv_request_test(request, length) == UCS_INPROGRESS)
        progress();
    return wait_for(request);
}

static inline void set_handler(unsigned id, ucp_am_recv_callback_t handler, long argument, unsigned flags)
{
    ucp_am_handler_param_t param = {.id = id, .flags = flags, .cb = handler, .arg = (void *)argument};
    param.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS;
    param.field_mask |= UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
    OK(ucp_worker_set_am_recv_handler(worker, &param));
}

static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function, ucs_log_level_t level,
                                const ucs_log_component_config_t *component, const char *format, va_list arguments)
{
    char text[256];
    (void)file, (void)line, (void)function, (void)component, vsnprintf(text, sizeof text, format, arguments);
    if (level == UCS_LOG_LEVEL_WARN)
        if (strstr(text, leak) || strstr(text, "endpoints were not destroyed") || strstr(text, "were not flushed"))
            FAIL("everything was released, and UCX warns: %s", text);
    return UCS_LOG_FUNC_RC_CONTINUE;
}

#define USUAL_FEATURES \
    (UCP_FEATURE_TAG | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 | UCP_FEATURE_STREAM | UCP_FEATURE_AM)

static void open_worker(uint64_t features, ucs_thread_mode_t mode)
{
    ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE, .thread_mode = mode};
    ucp_address_t *address;
    size_t length;
    ucs_log_push_handler(on_log);
    OK(ucp_init(&(ucp_params_t){.field_mask = UCP_PARAM_FIELD_FEATURES, .features = features}, NULL, &context));
    OK(ucp_worker_create(context, &params, &worker));
    OK(ucp_worker_get_address(worker, &address, &length));
    EXPECT(length <= sizeof *addresses, 1);
    share(memcpy(&addresses[rank], address, length), addresses, sizeof *addresses, EVERYONE);
    ucp_worker_release_address(worker, address);
}

static void close_worker(void) { ucp_worker_destroy(worker), worker = NULL, ucp_cleanup(context), ucs_log_pop_handler(); }

static void on_error(void *peer, ucp_ep_h failed, ucs_status_t status)
{
    EXPECT(failed == ep[(long)peer] && status < 0 && !errors[(long)peer], 1);
    errors[(long)peer] = status;
}

/* `fields` says what counts of `params`, of the peer's address, and of the handling of errors. */
#define WATCHED (UCP_EP_PARAM_FIELD_ERR_HANDLER | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE)
static inline void create_ep(long peer, uint64_t fields, ucp_ep_params_t params)
{
    params.field_mask = fields, params.address = (void *)&addresses[peer], errors[peer] = UCS_OK;
    params.err_handler = (ucp_err_handler_t){on_error, (void *)peer}, params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    OK(ucp_ep_create(worker, &params, &ep[peer]));
}

/* The request or the endpoint that a listener's handler was given. */
static void *volatile given;
static void on_request(ucp_conn_request_h request, void *unused) { (void)unused, given = request; }
static void on_accept(ucp_ep_h accepted, void *unused) { (void)unused, given = accepted; }

/* Returns once the peer has dialled. Without a `host` it listens on this host's own address. */
static inline ucp_listener_h listen_for(int peer, const char *host, uint64_t handler)
{
    struct sockaddr_in address = {.sin_family = AF_INET}, both[2];
    ucp_listener_params_t params = {.sockaddr = {(void *)&address, sizeof address}, .accept_handler = {on_accept, NULL}};
    ucp_listener_attr_t attributes = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
    ucp_listener_h listener;
    char name[256];
    OK(gethostname(name, sizeof name));
    memcpy(&address.sin_addr, gethostbyname(host ? host : name)->h_addr, sizeof address.sin_addr);
    params.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | handler, params.conn_handler.cb = on_request, given = NULL;
    OK(ucp_listener_create(worker, &params, &listener));
    OK(ucp_listener_query(listener, &attributes));
    share(&attributes.sockaddr, both, sizeof *both, MEMBERS(rank, peer));
    while (!given)
        progress();
    return listener;
}

static inline void dial(int peer, uint64_t fields)
{
    struct sockaddr_in both[2] = {0};
    share(both, both, sizeof *both, MEMBERS(peer, rank));
    create_ep(peer, fields | UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
              (ucp_ep_params_t){.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER, .sockaddr = {(void *)both, sizeof *both}});
}

static inline void connect_all(void)
{
    for (int peer = 0; peer < ranks; peer++)
        create_ep(peer, UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, (ucp_ep_params_t){0});
    for (int peer = 0; peer < ranks; peer++)
        OK(wait_for(ucp_ep_flush_nbx(ep[peer], PARAM(0))));
}

static inline void disconnect_all(void)
{
    meet(EVERYONE);
    for (int peer = 0; peer < ranks; peer++)
        wait_for(ucp_ep_close_nbx(ep[peer], PARAM(0)));
    meet(EVERYONE);
}

static inline void settle(void) { while (ucp_worker_progress(worker)) sched_yield(); }

enum { GUARD = 1024, FILLER = 0xa5 };
typedef unsigned char byte;
static inline byte *blank(size_t size) { return (byte *)memset(malloc(size + 2 * GUARD), FILLER, size + 2 * GUARD) + GUARD; }

/* Data is the bytes of an endless `stream`, from its byte `first` on. */
static inline byte data(size_t stream, size_t index) { return (index % 509 * 131 + stream * 17) % 163; }

static inline byte *fill(byte *start, size_t size, size_t stream, size_t first)
{
    for (size_t i = 0; i < size; i++)
        start[i] = data(stream, first + i);
    return start;
}

#define CHECK(...) check(#__VA_ARGS__, __VA_ARGS__)
static inline void check(const char *what, const byte *start, size_t size, size_t stream, size_t first)
{
    for (size_t i = 0; i < size; i++)
        if (start[i] != data(stream, first + i))
            FAIL("CHECK(%s): byte %zu is %d, expected %d", what, i, start[i], data(stream, first + i));
}

/* Nothing around the first `used` bytes has been written. */
static inline void untouched(const byte *start, long used, long size)
{
    for (long i = -GUARD; i < size + GUARD; i++)
        if ((i < 0 || i >= used) && start[i] != FILLER)
            FAIL("byte %ld of a buffer of %ld is no data, but was written", i, size);
}

/* A window is memory that the peers may reach. Its first 8 bytes are the counter of the atomic operations. */
static byte *window;
static ucp_mem_h window_handle;
static struct { uint64_t address; char key[1024]; } windows[MOST_RANKS];
static ucp_rkey_h key[MOST_RANKS];

static inline byte *mapped(size_t size, unsigned flags, ucp_mem_h *handle)
{
    ucp_mem_map_params_t params = {.address = blank(size), .length = size + !size, .flags = flags};
    ucp_mem_attr_t attributes = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS};
    params.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS;
    if (flags & UCP_MEM_MAP_ALLOCATE)
        free((byte *)params.address - GUARD), params.address = NULL, params.length = size + 2 * GUARD;
    OK(ucp_mem_map(context, &params, handle));
    OK(ucp_mem_query(*handle, &attributes));
    return params.address ? params.address : (byte *)memset(attributes.address, FILLER, params.length) + GUARD;
}

static inline void open_window(size_t size, unsigned flags, uint64_t counter)
{
    void *packed;
    window = mapped(8 + size, flags, &window_handle);
    *(uint64_t *)window = counter, fill(window + 8, size, rank, 0);
    OK(ucp_rkey_pack(context, window_handle, &packed, &size));
    EXPECT(size <= sizeof windows->key, 1);
    windows[rank].address = (uintptr_t)window, memcpy(windows[rank].key, packed, size), ucp_rkey_buffer_release(packed);
}

static inline void share_windows(void) { share(&windows[rank], windows, sizeof *windows, EVERYONE); }
static inline void unpack_key(int peer) { OK(ucp_ep_rkey_unpack(ep[peer], windows[peer].key, &key[peer])); }
