{% extends "common.c" %}
{% block build %}
 *   cc -O1 repro.c -o repro -I{{ prefix }}/include -L{{ prefix }}/lib -Wl,-rpath,{{ prefix }}/lib -lucc -lm{{ " -l:libcuda.so.1" if gpu }}
{% endblock %}
{% block start %}
 *   export MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0
 *   ./repro
{% endblock %}
{% block includes %}
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucc/api/ucc.h>
{% endblock %}
{% block library %}
typedef ucc_coll_req_h request_t;
static ucc_context_h context;
static ucc_team_h team;
{% if p.handles %}
static ucc_mem_map_mem_h exported[2], handles[2][RANKS];
{% elif one_sided %}
static long work_buffer[512];
{% endif %}

/* An out-of-band allgather through shared memory. Channel 0 is the world's, and channel 1 the team's. */
static struct board { _Atomic int turn[WORLD]; char part[2][WORLD][16384]; } *boards;
static struct channel { struct board *board; int me, size, turn; char *out; size_t length; } channels[2];

static ucc_status_t oob_post(void *in, void *out, size_t length, void *info, void **request)
{
    struct channel *c = *request = info;
    REQUIRE(length <= sizeof c->board->part[0][0]);
    c->out = out, c->length = length, c->turn++;
    memcpy(c->board->part[c->turn % 2][c->me], in, length);
    c->board->turn[c->me] = c->turn;
    return UCC_OK;
}

static ucc_status_t oob_test(void *request)
{
    struct channel *c = request;
    for (int i = 0; i < c->size; i++)
        if (c->board->turn[i] < c->turn)
            return sched_yield(), UCC_INPROGRESS;
    for (int i = 0; i < c->size; i++)
        memcpy(c->out + i * c->length, c->board->part[c->turn % 2][i], c->length);
    return UCC_OK;
}

static ucc_status_t oob_free(void *request) { return (void)request, UCC_OK; }

static ucc_oob_coll_t oob(int which, int me, int size)
{
    channels[which] = (struct channel){.board = &boards[which], .me = me, .size = size};
    return (ucc_oob_coll_t){oob_post, oob_test, oob_free, &channels[which], size, me};
}

static void gather(int which, double own, double *all)
{
    void *request;
    oob_post(&own, all, sizeof own, &channels[which], &request);
    while (oob_test(request) != UCC_OK)
        ucc_context_progress(context);
}
{% if not carries_data or p.data == "cancel" %}

static void share(double *value, int from)
{
    double all[WORLD];
    gather(1, *value, all);
    *value = all[from];
}
{% endif %}
{% if p.handles %}

/* Exports one buffer, and imports every rank's handle to it. */
static void map(int which)
{
    static char own[4096], all[RANKS][sizeof own];
    ucc_mem_map_params_t params = {&(ucc_mem_map_t){allocate(which), bytes[which][rank]}, 1};
    size_t size;
    void *request;
    REQUIRE(ucc_mem_map(context, UCC_MEM_MAP_MODE_EXPORT, &params, &size, &exported[which]) == UCC_OK && size <= sizeof own);
    oob_post(memcpy(own, exported[which], size), all, sizeof own, &channels[1], &request);
    while (oob_test(request) != UCC_OK)
        ucc_context_progress(context);
    for (int i = 0; i < RANKS; i++) {
        handles[which][i] = memcpy(malloc(size = sizeof own), all[i], sizeof own);
        REQUIRE(ucc_mem_map(context, UCC_MEM_MAP_MODE_IMPORT, &params, &size, &handles[which][i]) == UCC_OK);
    }
}
{% endif %}
{% if data.derived %}

static ucc_datatype_t user_type;
{% if data.operation %}

static ucc_status_t user_reduce(const ucc_reduce_cb_params_t *p)
{
{% if p.callback %}
    REQUIRE(p->cb_ctx == &user_type);
{% endif %}
    for (size_t i = 0; i < p->count * WORDS; i++) {
        item sum = ((item *)p->src1)[i];
        for (size_t vector = 0; vector < p->n_vectors; vector++)
            sum = combine(sum, ((item *)((char *)p->src2 + vector * p->stride))[i]);
        ((item *)p->dst)[i] = sum;
    }
    return UCC_OK;
}
{% endif %}
{% endif %}
{% if p.callback %}

static int starts, callbacks;
static void on_completion(void *data, ucc_status_t status) { (void)data, callbacks += status == UCC_OK; }
{% endif %}
{% if gpu %}

int cuInit(unsigned), cuDevicePrimaryCtxRetain(void **, int), cuCtxSetCurrent(void *), cuCtxSynchronize(void);
int cuMemAlloc_v2(char **, size_t), cuMemAllocManaged(char **, size_t, unsigned), cuMemAllocHost_v2(char **, size_t);
int cuMemcpy(char *, const char *, size_t);
static char *twins[IN_FLIGHT][2]; /* The buffers that the library gets, where they are not the host's. */

static void copy_twins(char **src, char **dst, int to_twin)
{
    for (int k = 0; k < IN_FLIGHT; k++) {
        for (int which = SRC; which <= DST; which++) {
            char *host = (which == SRC ? src : dst)[k] - GUARD, *twin = twins[k][which];
            if (twin)
                REQUIRE(!cuMemcpy(to_twin ? twin : host, to_twin ? host : twin, bytes[which][rank] + 2 * GUARD) && !cuCtxSynchronize());
        }
    }
}
{% endif %}

static void prepare(char *src, char *dst, int k, request_t *request)
{
    ucc_coll_args_t args = {.mask = UCC_COLL_ARGS_FIELD_FLAGS, .coll_type = UCC_COLL_TYPE_{{ p.collective|upper }}};
    (void)src, (void)dst, (void)k;
{% for side in ["src", "dst"] if p[side] in ["cuda", "managed", "pinned"] %}
    REQUIRE(!{{ {"cuda": "cuMemAlloc_v2", "managed": "cuMemAllocManaged", "pinned": "cuMemAllocHost_v2"}[p[side]] }}(&twins[k][{{ side|upper }}], bytes[{{ side|upper }}][rank] + 2 * GUARD{{ ", 1" if p[side] == "managed" }}));
    {{ side }} = twins[k][{{ side|upper }}] + GUARD;
{% endfor %}
{% for line in call.lines %}
    {{ line }}
{% endfor %}
{% if p.handles %}
    args.mask |= UCC_COLL_ARGS_FIELD_MEM_MAP_SRC_MEMH | UCC_COLL_ARGS_FIELD_MEM_MAP_DST_MEMH;
    args.flags |= UCC_COLL_ARGS_FLAG_SRC_MEMH_GLOBAL | UCC_COLL_ARGS_FLAG_DST_MEMH_GLOBAL;
    args.src_memh.global_memh = handles[SRC], args.dst_memh.global_memh = handles[DST];
{% elif one_sided %}
    args.mask |= UCC_COLL_ARGS_FIELD_GLOBAL_WORK_BUFFER, args.global_work_buffer = work_buffer;
{% endif %}
{% if p.tagged %}
    args.mask |= UCC_COLL_ARGS_FIELD_TAG, args.tag = k + 1;
{% endif %}
{% if p.callback %}
    args.mask |= UCC_COLL_ARGS_FIELD_CB, args.cb.cb = on_completion;
{% endif %}
{% if call.active_set %}
    args.mask |= UCC_COLL_ARGS_FIELD_ACTIVE_SET;
    args.active_set.start = {{ p.start }}, args.active_set.stride = {{ p.stride }}, args.active_set.size = RANKS;
{% endif %}
{% if times_out %}
    args.flags |= UCC_COLL_ARGS_FLAG_TIMEOUT, args.timeout = 0.2;
{% endif %}
    REQUIRE(ucc_collective_init(&args, request, team) == UCC_OK);
}

static void release(request_t *request) { REQUIRE(ucc_collective_finalize(*request) == UCC_OK); }

{% if times_out %}
/* What a collective that timed out leaves behind shows only here. */
static void shut_down(void)
{
    gather(0, 0, (double[WORLD]){0});
    ucc_status_t status;
    while ((status = ucc_team_destroy(team)) == UCC_INPROGRESS)
        ucc_context_progress(context), sched_yield();
    REQUIRE(status == UCC_OK && ucc_context_destroy(context) == UCC_OK);
    _exit(0);
}

{% endif %}
static void complete(request_t *requests, char **src, char **dst)
{
{% if gpu %}
    copy_twins(src, dst, 1);
{% else %}
    (void)src, (void)dst;
{% endif %}
{% if one_sided %}
    double all[WORLD];
    gather(1, 0, all); /* No rank writes to a peer that is still filling its buffers. */
{% endif %}
    for (int k = 0; k < IN_FLIGHT; k++)
        REQUIRE(ucc_collective_post(requests[k]) >= UCC_OK);
    for (int k = IN_FLIGHT - 1; k >= 0; k--) {
        while (ucc_collective_test(requests[k]) > UCC_OK)
            ucc_context_progress(context), sched_yield();
{% if times_out %}
        REQUIRE(ucc_collective_test(requests[k]) == UCC_ERR_TIMED_OUT);
        release(&requests[k]), shut_down();
{% else %}
        REQUIRE(ucc_collective_test(requests[k]) == UCC_OK);
{% if p.form != "persistent" %}
        release(&requests[k]);
{% endif %}
{% endif %}
    }
{% if one_sided %}
    gather(1, 0, all);
{% endif %}
{% if p.callback %}
    starts += IN_FLIGHT;
    REQUIRE(callbacks == starts);
{% endif %}
{% if gpu %}
    copy_twins(src, dst, 0);
{% endif %}
}

/* Starts this program again for each rank, since UCX does not survive a fork. */
static int launch(char *program)
{
    int shared = memfd_create("boards", 0), status;
    REQUIRE(shared >= 0 && ftruncate(shared, 2 * sizeof *boards) == 0);
    for (int i = 0; i < WORLD; i++) {
        char index[16], descriptor[16];
        sprintf(index, "%d", i), sprintf(descriptor, "%d", shared);
        if (vfork() == 0)
            execl("/proc/self/exe", program, index, descriptor, (char *)NULL), _exit(1);
    }
    alarm(0); /* Each rank has its own. */
    while (wait(&status) > 0)
        if (status != 0)
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return 0;
}
{% endblock %}
{% block main %}
    if (argc < 3)
        return launch(argv[0]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int world_rank = atoi(argv[1]);
    boards = mmap(NULL, 2 * sizeof *boards, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[2]), 0);
    for (int i = 0; i < RANKS; i++)
        rank = members[i] == world_rank ? i : rank;
{% if gpu %}
    void *gpu;
    REQUIRE(!cuInit(0) && !cuDevicePrimaryCtxRetain(&gpu, 0) && !cuCtxSetCurrent(gpu));
{% endif %}

    ucc_lib_config_h lib_config;
    ucc_lib_h lib;
    ucc_context_config_h context_config;
    ucc_lib_params_t lib_params = {.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE, .thread_mode = UCC_THREAD_{{ "MULTIPLE" if p.job == "threads" else "SINGLE" }}};
    ucc_context_params_t context_params = {.mask = UCC_CONTEXT_PARAM_FIELD_OOB, .oob = oob(0, world_rank, WORLD)};
{% if one_sided and not p.handles %}
    ucc_mem_map_t segments[] = {{ "{{" }}allocate(SRC), bytes[SRC][rank]}, {allocate(DST), bytes[DST][rank]}, {work_buffer, sizeof work_buffer}};
    context_params.mask |= UCC_CONTEXT_PARAM_FIELD_MEM_PARAMS, context_params.mem_params = (ucc_mem_map_params_t){segments, 3};
{% endif %}
    REQUIRE(ucc_lib_config_read(NULL, NULL, &lib_config) == UCC_OK && ucc_init(&lib_params, lib_config, &lib) == UCC_OK);
    REQUIRE(ucc_context_config_read(lib, NULL, &context_config) == UCC_OK);
    REQUIRE(ucc_context_create(lib, &context_params, context_config, &context) == UCC_OK);
{% if data.derived %}
    ucc_generic_dt_ops_t ops = {.mask = UCC_GENERIC_DT_OPS_FIELD_FLAGS, .flags = UCC_GENERIC_DT_OPS_FLAG_CONTIG, .contig_size = EXTENT};
{% if data.operation %}
    ops.flags |= UCC_GENERIC_DT_OPS_FLAG_REDUCE, ops.reduce.cb = user_reduce, ops.reduce.cb_ctx = &user_type;
{% endif %}
    REQUIRE(ucc_dt_create_generic(&ops, NULL, &user_type) == UCC_OK);
{% endif %}

{% set me, size = ("world_rank", "WORLD") if call.active_set else ("rank", "RANKS") %}
    if ({{ me }} >= 0) {
        ucc_team_params_t team_params = {.mask = UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE, .ep = {{ me }}, .oob = oob(1, {{ me }}, {{ size }})};
{% if p.via == "ep_map" %}
        team_params.mask |= UCC_TEAM_PARAM_FIELD_EP_MAP;
        team_params.ep_map = (ucc_ep_map_t){.type = UCC_EP_MAP_ARRAY, .ep_num = RANKS, .array = {(void *)members, sizeof(int)}};
{% else %}
        team_params.mask |= UCC_TEAM_PARAM_FIELD_OOB;
{% endif %}
{% if one_sided and not p.handles %}
        team_params.mask |= UCC_TEAM_PARAM_FIELD_FLAGS, team_params.flags = UCC_TEAM_FLAG_COLL_WORK_BUFFER;
{% endif %}
        ucc_status_t status = ucc_team_create_post(&context, 1, &team_params, &team);
        while (status >= UCC_OK && (status = ucc_team_create_test(team)) == UCC_INPROGRESS)
            ucc_context_progress(context), sched_yield();
        REQUIRE(status == UCC_OK);
    }
{% if p.handles %}
    map(SRC), map(DST);
{% endif %}
    if (rank {{ "== 0) /* No other rank joins, so it has to time out. */" if times_out else ">= 0)" }}
        run();
{% if times_out %}
    else
        reach_call(), shut_down();
{% endif %}
    double all[WORLD];
    gather(0, 0, all);
{% if p.handles %}
    for (int which = SRC; which <= DST; which++) {
        for (int i = 0; i < RANKS; i++)
            REQUIRE(ucc_mem_unmap(&handles[which][i]) == UCC_OK);
        REQUIRE(ucc_mem_unmap(&exported[which]) == UCC_OK);
    }
{% endif %}
    _exit(0);
{% endblock %}
