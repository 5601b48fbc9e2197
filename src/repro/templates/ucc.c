{% extends "common.c" %}
{% block build %}
 *   cc -O1 repro.c -o repro -I{{ prefix }}/include -L{{ prefix }}/lib -Wl,-rpath,{{ prefix }}/lib -lucc -lm{{ " -l:libcuda.so.1" if gpu }}
{% endblock %}
{% block start %}
 *   export MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0
 *   {{ "collcheck nodes " ~ nodes ~ " " if nodes > 1 }}./repro{{ " " ~ hosts|join(" ") if nodes > 1 }}
{% endblock %}
{% block includes %}
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucc/api/ucc.h>
{% endblock %}
{% block variables %}
static ucc_context_h context;
{% if "ucc_collective_init" in used %}
static ucc_coll_args_t args;
{% endif %}
{% for store, type in [("teams", "ucc_team_h"), ("requests", "ucc_coll_req_h"), ("types", "ucc_datatype_t")] if store in used %}
static {{ type }} {{ store }}[{{ sizes[store] }}];
{% endfor %}
{% if access == "handles" %}
static ucc_mem_map_mem_h exported[2], handles[2][WORLD];
{% elif access == "mapped" %}
static long work_buffer[512];
{% endif %}
{% endblock %}
{% block library %}

static int world[WORLD];
static void progress(void) { (void)(context && ucc_context_progress(context)); }

struct channel { int members[WORLD], count; void *out; size_t size; };

static ucc_status_t oob_post(void *in, void *out, size_t size, void *info, void **request)
{
    struct channel *channel = *request = info;
    channel->out = out, channel->size = size;
    return announce(in, size, channel->members, channel->count), UCC_OK;
}

static ucc_status_t oob_test(void *request)
{
    struct channel *channel = request;
    if (channel->out && !collect(channel->out, channel->size, channel->members, channel->count))
        return UCC_INPROGRESS;
    return channel->out = NULL, UCC_OK;
}

static ucc_status_t oob_free(void *request) { return (void)request, UCC_OK; }

static ucc_oob_coll_t oob(const int *members, int count, int place)
{
    struct channel *channel = calloc(1, sizeof *channel);
    memcpy(channel->members, members, (channel->count = count) * sizeof *members);
    return (ucc_oob_coll_t){oob_post, oob_test, oob_free, channel, count, place};
}

static int create_team(ucc_team_h *team, const int *members, int count, int place, int by_map, int id, int has_work_buffer)
{
    ucc_team_params_t params = {.mask = UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE, .ep = place, .oob = oob(members, count, place), .id = id};
    params.mask |= (by_map ? UCC_TEAM_PARAM_FIELD_EP_MAP : UCC_TEAM_PARAM_FIELD_OOB) | (id ? UCC_TEAM_PARAM_FIELD_ID : 0);
    if (by_map)
        params.ep_map = (ucc_ep_map_t){.type = UCC_EP_MAP_ARRAY, .ep_num = count, .array = {params.oob.coll_info, sizeof(int)}};
    if (has_work_buffer)
        params.mask |= UCC_TEAM_PARAM_FIELD_FLAGS, params.flags = UCC_TEAM_FLAG_COLL_WORK_BUFFER;
    ucc_status_t status = ucc_team_create_post(&context, 1, &params, team);
    while (status >= UCC_OK && (status = ucc_team_create_test(*team)) == UCC_INPROGRESS)
        progress(), sched_yield();
    return status;
}

static int place_in(ucc_team_h team, int *answers)
{
    ucc_team_attr_t attr = {.mask = UCC_TEAM_ATTR_FIELD_EP | UCC_TEAM_ATTR_FIELD_SIZE};
    ucc_status_t status = ucc_team_get_attr(team, &attr);
    return answers[0] = attr.ep, answers[1] = attr.size, status;
}
{% if "destroy_team" in used or times_out %}

static int destroy_team(ucc_team_h team)
{
    ucc_status_t status;
    while ((status = ucc_team_destroy(team)) == UCC_INPROGRESS)
        progress(), sched_yield();
    return status;
}
{% endif %}
{% if "post" in used %}

static int post(ucc_coll_req_h request)
{
    ucc_status_t status = ucc_collective_post(request);
    return status < UCC_OK ? status : UCC_OK;
}

static int wait_for(ucc_coll_req_h request, ucc_status_t expected)
{
    while (ucc_collective_test(request) > UCC_OK)
        progress(), sched_yield();
    EXPECT(ucc_collective_test(request), expected, "the status of a collective");
    return UCC_OK;
}
{% endif %}
{% if p.callback %}

static void on_completion(void *calls, ucc_status_t status) { *(int *)calls += status == UCC_OK; }
{% endif %}
{% if "create_type" in used %}

static ucc_status_t add_words(const ucc_reduce_cb_params_t *p)
{
{% if p.callback %}
    REQUIRE(p->cb_ctx == types);
{% endif %}
    for (size_t i = 0; i < p->count * 3; i++) {
        uint32_t sum = ((uint32_t *)p->src1)[i];
        for (size_t vector = 0; vector < p->n_vectors; vector++)
            sum += ((uint32_t *)((char *)p->src2 + vector * p->stride))[i];
        ((uint32_t *)p->dst)[i] = sum;
    }
    return UCC_OK;
}

static int create_type(ucc_datatype_t *type)
{
    ucc_generic_dt_ops_t ops = {.mask = UCC_GENERIC_DT_OPS_FIELD_FLAGS, .contig_size = 12, .reduce = {add_words, types}};
    ops.flags = UCC_GENERIC_DT_OPS_FLAG_CONTIG | UCC_GENERIC_DT_OPS_FLAG_REDUCE;
    return ucc_dt_create_generic(&ops, NULL, type);
}

static int destroy_type(ucc_datatype_t type) { return ucc_dt_destroy(type), UCC_OK; }
{% endif %}
{% if access == "handles" %}

/* Exports one buffer, and imports every rank's handle to it. */
static void map(int which)
{
    static char own[4096], all[WORLD][sizeof own];
    ucc_mem_map_params_t params = {&(ucc_mem_map_t){buffer(0, which), loads[rank][0].bytes[which]}, 1};
    size_t size;
    REQUIRE(ucc_mem_map(context, UCC_MEM_MAP_MODE_EXPORT, &params, &size, &exported[which]) == UCC_OK && size <= sizeof own);
    gather(memcpy(own, exported[which], size), all, sizeof own, world, WORLD);
    for (int i = 0; i < WORLD; i++) {
        handles[which][i] = memcpy(malloc(size = sizeof own), all[i], sizeof own);
        OK(ucc_mem_map(context, UCC_MEM_MAP_MODE_IMPORT, &params, &size, &handles[which][i]));
    }
}
{% endif %}

{% include "launch.c" %}
{% endblock %}
{% block main %}
    if (argc < 2 || sscanf(argv[1], "--rank=%d", &rank) != 1)
        return launch(argc, argv);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    connect_ranks();
    for (int i = 0; i < WORLD; i++)
        world[i] = i;
{% if gpu %}
    void *gpu;
    REQUIRE(!cuInit(0) && !cuDevicePrimaryCtxRetain(&gpu, 0) && !cuCtxSetCurrent(gpu));
{% endif %}

    ucc_lib_config_h lib_config;
    ucc_lib_h lib;
    ucc_context_config_h context_config;
    ucc_lib_params_t lib_params = {.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE, .thread_mode = UCC_THREAD_{{ "MULTIPLE" if p.job == "threads" else "SINGLE" }}};
    ucc_context_params_t context_params = {.mask = UCC_CONTEXT_PARAM_FIELD_OOB, .oob = oob(world, WORLD, rank)};
{% if access == "mapped" %}
    const size_t *bytes = loads[rank][0].bytes;
    ucc_mem_map_t segments[] = {{ "{{" }}buffer(0, SRC), bytes[SRC]}, {buffer(0, DST), bytes[DST]}, {work_buffer, sizeof work_buffer}};
    context_params.mask |= UCC_CONTEXT_PARAM_FIELD_MEM_PARAMS, context_params.mem_params = (ucc_mem_map_params_t){segments, 3};
{% endif %}
    OK(ucc_lib_config_read(NULL, NULL, &lib_config));
    OK(ucc_init(&lib_params, lib_config, &lib));
    OK(ucc_context_config_read(lib, NULL, &context_config));
    OK(ucc_context_create(lib, &context_params, context_config, &context));
{% if access == "handles" %}
    map(SRC), map(DST);
{% endif %}
    check_arithmetic(), run(), check_arithmetic();
    alarm({{ timeout + 60 }});
    meet(world, WORLD);
{% if access == "handles" %}
    for (int which = SRC; which <= DST; which++) {
        for (int i = 0; i < WORLD; i++)
            OK(ucc_mem_unmap(&handles[which][i]));
        OK(ucc_mem_unmap(&exported[which]));
    }
{% endif %}
{% if times_out %}
    /* What a collective that timed out leaves behind shows only here. */
    OK(destroy_team(teams[0]));
    OK(ucc_context_destroy(context));
{% endif %}
    _exit(0);
{% endblock %}
