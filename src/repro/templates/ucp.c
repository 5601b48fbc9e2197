{% extends "common.c" %}
{% block build %}
 *   cc -O1 repro.c -o repro -I{{ prefix }}/include -L{{ prefix }}/lib -Wl,-rpath,{{ prefix }}/lib -lucp -lucs -pthread
{% endblock %}
{% block start %}
 *   export MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0
 *   {{ "collcheck nodes " ~ nodes ~ " " if nodes > 1 }}./repro{{ " " ~ hosts|join(" ") if nodes > 1 }}
{% endblock %}
{% block includes %}
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucp/api/ucp.h>
#include <ucs/debug/log_def.h>
{% endblock %}
{% block variables %}
static ucp_context_h context;
static ucp_worker_h worker;
static ucp_ep_h ep[WORLD];
static int world[WORLD];
{% endblock %}
{% block library %}

{% if "serialized" in used %}
/* A serialized worker is handed to a new thread for each turn. */
static void *turn(void *unused) { return ucp_worker_progress(worker), unused; }

static void progress(void)
{
    pthread_t thread;
    OK(worker && (pthread_create(&thread, NULL, turn, NULL) || pthread_join(thread, NULL)));
}
{% else %}
static void progress(void) { (void)(worker && !ucp_worker_progress(worker) && sched_yield()); }
{% endif %}
{% if "multiple" in used %}

/* A second thread makes progress all the while. */
static pthread_t helper;
static volatile int is_helping;

static void *help(void *unused)
{
    while (is_helping)
        progress();
    return unused;
}
{% endif %}
{% if "asleep" in used or "signal" in used %}

static int is_armed(void)
{
    ucs_status_t status = ucp_worker_arm(worker);
    REQUIRE(status == UCS_OK || status == UCS_ERR_BUSY);
    return status == UCS_OK;
}

static int has_event(int timeout)
{
    struct pollfd descriptor = {.events = POLLIN};
    OK(ucp_worker_get_efd(worker, &descriptor.fd));
    return poll(&descriptor, 1, timeout);
}
{% endif %}
{% for manner in ["asleep", "blocked"] if "wait_" ~ manner in calls %}

/* It sleeps only after a turn without progress, and once its caller has looked at the request again. */
static void wait_{{ manner }}(void)
{
    static int is_idle;
    if (is_idle)
        {{ "OK(ucp_worker_wait(worker))" if manner == "blocked" else "(void)(is_armed() && has_event(-1))" }};
    is_idle = !ucp_worker_progress(worker);
}
{% endfor %}
{% if "signal" in used %}

static void check_signal(void)
{
    while (ucp_worker_progress(worker) || !is_armed())
        ;
    OK(ucp_worker_signal(worker));
    REQUIRE(has_event(0));
}
{% endif %}

{% include "ucp_requests.c" %}
{% include "ucp_messages.c" %}
{% include "ucp_memory.c" %}

static inline void wait_for(ucs_status_ptr_t request)
{
    while (UCS_PTR_IS_PTR(request) && ucp_request_check_status(request) == UCS_INPROGRESS)
        progress();
    if (UCS_PTR_IS_PTR(request))
        ucp_request_free(request);
}

enum { WATCHED = 1, ACCEPTING = 2, REJECTED = 4 };
static struct { char bytes[4096]; } addresses[WORLD];
static struct errors { volatile int count, hears_of_close; ucs_status_t status; } errors[WORLD];

static void on_error(void *argument, ucp_ep_h failed, ucs_status_t status)
{
    struct errors *own = argument;
    REQUIRE(failed == ep[own - errors] && status < 0 && own->count == 0);
    own->status = status, own->count++;
}

static inline void create_ep(int peer, int ways, ucp_ep_params_t params)
{
    errors[peer] = (struct errors){.hears_of_close = (ways & WATCHED) || params.field_mask != UCP_EP_PARAM_FIELD_REMOTE_ADDRESS};
    params.field_mask |= (errors[peer].hears_of_close ? UCP_EP_PARAM_FIELD_ERR_HANDLER : 0) | (ways & WATCHED ? UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE : 0);
    params.err_handler = (ucp_err_handler_t){on_error, &errors[peer]}, params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    OK(ucp_ep_create(worker, &params, &ep[peer]));
}

static inline void connect_to(int peer, int ways)
{
    create_ep(peer, ways, (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = (void *)&addresses[peer]});
}
{% if "die" in used %}

/* It ends with no word to the library. The others give its parent the time to reap it. */
static void kill_rank(int victim)
{
    if (rank == victim)
        _exit(0);
    recv(from[victim], &(char){0}, 1, 0);
    usleep(100000);
}
{% endif %}
{% if "close" in used %}

/* The other side may have closed first. */
static ucp_ep_h closing(struct op *op, int peer)
{
    op->status = errors[peer].hears_of_close ? ANY_STATUS : op->status;
    return ep[peer];
}
{% endif %}
{% if "listener" in used %}

static void *volatile given;
static void on_request(ucp_conn_request_h request, void *unused) { (void)unused, given = request; }
static void on_accept(ucp_ep_h accepted, void *unused) { (void)unused, given = accepted; }

static void listen_for(int peer, int ways)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}, both[2];
{% if nodes > 1 %}
    char host[256];
    OK(gethostname(host, sizeof host));
    memcpy(&address.sin_addr, gethostbyname(host)->h_addr, sizeof address.sin_addr);
{% endif %}
    ucp_listener_params_t params = {.sockaddr = {(void *)&address, sizeof address}, .accept_handler = {on_accept, NULL}, .conn_handler = {on_request, NULL}};
    ucp_listener_attr_t attributes = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
    ucp_listener_h listener;
    params.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | (ways & ACCEPTING ? UCP_LISTENER_PARAM_FIELD_ACCEPT_HANDLER : UCP_LISTENER_PARAM_FIELD_CONN_HANDLER);
    given = NULL;
    OK(ucp_listener_create(worker, &params, &listener));
    OK(ucp_listener_query(listener, &attributes));
    gather(&attributes.sockaddr, both, sizeof *both, RANKS(rank, peer));
    while (!given)
        progress();
    if (ways & REJECTED) {
        OK(ucp_listener_reject(listener, given));
        meet(RANKS(rank, peer));
    } else if (ways & ACCEPTING)
        ep[peer] = given, errors[peer].hears_of_close = 1;
    else
        create_ep(peer, ways, (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST, .conn_request = given});
    ucp_listener_destroy(listener);
}

static void dial(int peer, int ways)
{
    struct sockaddr_in both[2] = {0};
    gather(both, both, sizeof *both, RANKS(peer, rank));
    create_ep(peer, ways, (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR, .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER, .sockaddr = {(void *)both, sizeof *both}});
    if (ways & REJECTED) {
        while (!errors[peer].count)
            progress();
        EXPECT(errors[peer].status, UCS_ERR_REJECTED, "the status of the error handler");
        wait_for(ucp_ep_close_nbx(ep[peer], &(ucp_request_param_t){0}));
        meet(RANKS(peer, rank));
    }
}
{% endif %}

static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function, ucs_log_level_t level, const ucs_log_component_config_t *component, const char *format, va_list arguments)
{
    char text[256];
    (void)file, (void)line, (void)function, (void)component, vsnprintf(text, sizeof text, format, arguments);
    if (level == UCS_LOG_LEVEL_WARN && (strstr(text, "was not returned to mpool{{ " ucp_requests" if loses_messages }}") || strstr(text, "endpoints were not destroyed") || strstr(text, "operations were not flushed")))
        FAIL("everything was released, and UCX warns: %s", text);
    return UCS_LOG_FUNC_RC_CONTINUE;
}

static void open_worker(void)
{
    ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = {{ features }}};
    ucp_worker_params_t worker_params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE, .thread_mode = UCS_THREAD_MODE_{{ "MULTI" if "multiple" in used else "SERIALIZED" if "serialized" in used else "SINGLE" }}};
    ucp_address_t *address;
    size_t length;
    OK(ucp_init(&params, NULL, &context));
    OK(ucp_worker_create(context, &worker_params, &worker));
    OK(ucp_worker_get_address(worker, &address, &length) || length > sizeof *addresses);
    gather(memcpy(&addresses[rank], address, length), addresses, sizeof *addresses, world, WORLD);
    ucp_worker_release_address(worker, address);
{% if not own_workers %}
    for (int peer = 0; peer < WORLD; peer++)
        connect_to(peer, 0);
    for (int peer = 0; peer < WORLD; peer++)
        wait_for(ucp_ep_flush_nbx(ep[peer], &(ucp_request_param_t){0}));
    meet(world, WORLD);
{% endif %}
}

static void begin(void)
{
{% if "open_window" in calls %}
    gather(&window.start, window_of, sizeof *window_of, world, WORLD);
    gather(packed_keys[rank], packed_keys, sizeof *packed_keys, world, WORLD);
{% else %}
    meet(world, WORLD);
{% endif %}
{% if "multiple" in used %}
    is_helping = 1;
    OK(pthread_create(&helper, NULL, help, NULL));
{% endif %}
}

static void end(void)
{
{% if "multiple" in used %}
    is_helping = 0, pthread_join(helper, NULL);
{% endif %}
    for (int number = 0; number < OPS; number++)
        finish(number, progress), release(&ops[number]);
{% if "open_window" in calls %}
    release(&window);
{% endif %}
}

static void close_worker(void)
{
{% if not own_workers %}
    meet(world, WORLD);
    for (int peer = 0; peer < WORLD; peer++)
        wait_for(ucp_ep_close_nbx(ep[peer], &(ucp_request_param_t){0}));
    meet(world, WORLD);
{% endif %}
    ucp_worker_destroy(worker), worker = NULL;
    ucp_cleanup(context);
}

{% include "launch.c" %}
{% endblock %}
{% block main %}
    if (argc < 2 || sscanf(argv[1], "--rank=%d", &rank) != 1)
        return launch(argc, argv);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    connect_ranks();
    for (int i = 0; i < WORLD; i++)
        world[i] = i;
    ucs_log_push_handler(on_log);
    check_arithmetic(), run(), check_arithmetic();
    _exit(0);
{% endblock %}
