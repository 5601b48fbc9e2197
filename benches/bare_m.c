/* Workload M with nothing filled and nothing checked: the least that any harness could cost.
 * Each rank is started as `bare_m RANKS FILE RANK`, where FILE holds 1 MiB of zeros. */
#include "touch.h"

#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucc/api/ucc.h>
#include <unistd.h>

enum { MOST_RANKS = 8, REPEATS = 100, MOST_BYTES = 65536 };
#define MUST(status) do { if ((status) < UCC_OK) _exit(1); } while (0)

static struct { _Atomic int arrivals; char slots[2][MOST_RANKS][16384]; } *shared;
static int rank, ranks, gathers;
static struct { char *to; size_t size; } pending;

static ucc_status_t begin_gather(void *from, void *to, size_t size, void *info, void **request)
{
    pending.to = to, pending.size = size, *request = info;
    memcpy(shared->slots[++gathers % 2][rank], from, size);
    shared->arrivals++;
    return UCC_OK;
}

static ucc_status_t test_gather(void *request)
{
    (void)request;
    if (shared->arrivals < gathers * ranks)
        return sched_yield(), UCC_INPROGRESS;
    for (int peer = 0; peer < ranks; peer++)
        memcpy(pending.to + peer * pending.size, shared->slots[gathers % 2][peer], pending.size);
    return UCC_OK;
}

static ucc_status_t end_gather(void *request) { return (void)request, UCC_OK; }

static void workload(ucc_context_h context, ucc_team_h team)
{
    static char source[MOST_BYTES], result[MOST_BYTES];
    const ucc_datatype_t types[] = {UCC_DT_INT32, UCC_DT_INT64, UCC_DT_FLOAT32, UCC_DT_FLOAT64};
    for (int point = 0; point < 4 * 2 * 2; point++) {
        for (size_t bytes = 64; bytes <= MOST_BYTES; bytes *= 32) {
            ucc_coll_buffer_info_t info = {source, bytes / (point % 2 ? 8 : 4), types[point % 4], UCC_MEMORY_TYPE_HOST};
            ucc_coll_args_t args = {.mask = UCC_COLL_ARGS_FIELD_FLAGS, .coll_type = UCC_COLL_TYPE_ALLREDUCE, .src.info = info, .dst.info = info};
            args.dst.info.buffer = result;
            args.op = point & 4 ? UCC_OP_MAX : UCC_OP_SUM;
            args.flags = point & 8 ? UCC_COLL_ARGS_FLAG_IN_PLACE : 0;
            for (int repeat = 0; repeat < REPEATS; repeat++) {
                ucc_coll_req_h request;
                write_all(source, args.flags ? 0 : bytes);
                write_all(result, bytes);
                MUST(ucc_collective_init(&args, &request, team));
                MUST(ucc_collective_post(request));
                while (request->status > UCC_OK && (ucc_context_progress(context), request->status > UCC_OK))
                    sched_yield();
                MUST(ucc_collective_finalize(request));
                if (!args.flags)
                    read_all(source, bytes);
                read_all(result, bytes);
            }
        }
    }
}

int main(int argc, char **argv)
{
    alarm(120);
    if (argc != 4 || (ranks = atoi(argv[1])) > MOST_RANKS)
        return 2;
    rank = atoi(argv[3]);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[2], O_RDWR), 0);
    ucc_oob_coll_t oob = {begin_gather, test_gather, end_gather, shared, ranks, rank};
    ucc_lib_config_h lib_config;
    ucc_context_config_h context_config;
    ucc_lib_h lib;
    ucc_context_h context;
    ucc_team_h team;
    MUST(ucc_lib_config_read(NULL, NULL, &lib_config));
    MUST(ucc_init(&(ucc_lib_params_t){.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE}, lib_config, &lib));
    MUST(ucc_context_config_read(lib, NULL, &context_config));
    MUST(ucc_context_create(lib, &(ucc_context_params_t){.mask = UCC_CONTEXT_PARAM_FIELD_OOB, .oob = oob}, context_config, &context));
    MUST(ucc_team_create_post(&context, 1, &(ucc_team_params_t){.mask = UCC_TEAM_PARAM_FIELD_OOB, .oob = oob}, &team));
    while (ucc_team_create_test(team) == UCC_INPROGRESS)
        ucc_context_progress(context), sched_yield();
    workload(context, team);
    while (ucc_team_destroy(team) == UCC_INPROGRESS)
        ucc_context_progress(context);
    return ucc_context_destroy(context) != UCC_OK || ucc_finalize(lib) != UCC_OK;
}
