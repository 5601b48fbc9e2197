#include "ranks.h"

/* A UCC context, and its teams. */
#include <ucc/api/ucc.h>

static ucc_context_h context;
static void progress(void) { (void)(context && ucc_context_progress(context)); }

struct channel { int members[MOST_RANKS], count; void *all; size_t size; };

static ucc_status_t oob_post(void *own, void *all, size_t size, void *info, void **request)
{
    struct channel *channel = *request = info;
    channel->all = all, channel->size = size;
    return announce(own, size, channel->members, channel->count), UCC_OK;
}

static ucc_status_t oob_test(void *request)
{
    struct channel *channel = request;
    if (channel->all && !collect(channel->all, channel->size, channel->members, channel->count))
        return UCC_INPROGRESS;
    return channel->all = NULL, UCC_OK;
}

static ucc_status_t oob_free(void *request) { return (void)request, UCC_OK; }

static ucc_oob_coll_t oob(const int *members, int count)
{
    struct channel *channel = calloc(1, sizeof *channel);
    int place = 0;
    memcpy(channel->members, members, (channel->count = count) * sizeof *members);
    while (members[place] != rank)
        place++;
    return (ucc_oob_coll_t){oob_post, oob_test, oob_free, channel, count, place};
}

static void open_context(ucc_thread_mode_t mode, ucc_mem_map_t *segments, int count)
{
    ucc_lib_params_t lib_params = {.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE, .thread_mode = mode};
    ucc_context_params_t params = {.oob = oob(EVERYONE), .mem_params = {segments, count}};
    ucc_lib_config_h lib_config;
    ucc_context_config_h config;
    ucc_lib_h lib;
    params.mask = UCC_CONTEXT_PARAM_FIELD_OOB | (segments ? UCC_CONTEXT_PARAM_FIELD_MEM_PARAMS : 0);
    OK(ucc_lib_config_read(NULL, NULL, &lib_config));
    OK(ucc_init(&lib_params, lib_config, &lib));
    OK(ucc_context_config_read(lib, NULL, &config));
    OK(ucc_context_create(lib, &params, config, &context));
}

/* `fields` has UCC_TEAM_PARAM_FIELD_OOB or _EP_MAP, and _FLAGS for a work buffer. With an `id` of 0 UCC picks one. */
static inline ucc_team_h create_team(const int *members, int count, uint64_t fields, int id)
{
    ucc_team_params_t params = {.oob = oob(members, count), .id = id, .flags = UCC_TEAM_FLAG_COLL_WORK_BUFFER};
    ucc_status_t status;
    ucc_team_h team;
    params.mask = fields | UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE | (id ? UCC_TEAM_PARAM_FIELD_ID : 0);
    params.ep = params.oob.oob_ep;
    params.ep_map = (ucc_ep_map_t){.type = UCC_EP_MAP_ARRAY, .ep_num = count, .array = {params.oob.coll_info, sizeof(int)}};
    OK(ucc_team_create_post(&context, 1, &params, &team));
    while ((status = ucc_team_create_test(team)) == UCC_INPROGRESS)
        progress(), sched_yield();
    OK(status);
    return team;
}

static inline ucc_status_t destroy_team(ucc_team_h team)
{
    ucc_status_t status;
    while ((status = ucc_team_destroy(team)) == UCC_INPROGRESS)
        progress(), sched_yield();
    return status;
}

static inline ucc_status_t wait_for(ucc_coll_req_h request)
{
    while (ucc_collective_test(request) > UCC_OK)
        progress(), sched_yield();
    return ucc_collective_test(request);
}
