{{ variables -}}
{% if "&args" in code %}
static ucc_coll_args_t args;
{% endif %}
{% if "work_buffer" in code %}
static long work_buffer[512];
{% endif %}

{% include "helpers.c" %}
{{ data -}}
{% if "on_completion" in code %}
static void on_completion(void *calls, ucc_status_t status) { *(int *)calls += status == UCC_OK; }
{% endif %}
{% if "place_in(" in code %}
static int place_in(ucc_team_h team, int *place, int *size)
{
    ucc_team_attr_t attributes = {.mask = UCC_TEAM_ATTR_FIELD_EP | UCC_TEAM_ATTR_FIELD_SIZE};
    ucc_status_t status = ucc_team_get_attr(team, &attributes);
    return *place = attributes.ep, *size = attributes.size, status;
}
{% endif %}
{% if "three_words" in code %}

static ucc_status_t add_words(const ucc_reduce_cb_params_t *p)
{
{% if "on_completion" in code %}
    EXPECT(p->cb_ctx == &args, 1);
{% endif %}
    for (size_t i = 0; i < p->count * 3; i++) {
        uint32_t sum = ((uint32_t *)p->src1)[i];
        for (size_t v = 0; v < p->n_vectors; v++) sum += ((uint32_t *)(p->src2 + v * p->stride))[i];
        ((uint32_t *)p->dst)[i] = sum;
    }
    return UCC_OK;
}
static ucc_generic_dt_ops_t three_words = {.mask = UCC_GENERIC_DT_OPS_FIELD_FLAGS, .contig_size = 12,
        .flags = UCC_GENERIC_DT_OPS_FLAG_CONTIG | UCC_GENERIC_DT_OPS_FLAG_REDUCE, .reduce = {add_words, &args}};
{% endif %}
{% if "handles[" in code %}

/* Exports one buffer, and imports every rank's handle to it. */
static ucc_mem_map_mem_h exported[2], handles[2][{{ p.world }}];
static void map(int side, void *start, size_t size)
{
    static char own[4096], all[{{ p.world }}][sizeof own];
    ucc_mem_map_params_t params = {&(ucc_mem_map_t){start, size}, 1};
    OK(ucc_mem_map(context, UCC_MEM_MAP_MODE_EXPORT, &params, &size, &exported[side]));
    EXPECT(size <= sizeof own, 1);
    share(memcpy(own, exported[side], size), all, sizeof own, EVERYONE);
    for (int i = 0; i < ranks; i++) {
        handles[side][i] = memcpy(malloc(size = sizeof own), all[i], sizeof own);
        OK(ucc_mem_map(context, UCC_MEM_MAP_MODE_IMPORT, &params, &size, &handles[side][i]));
    }
}

static void unmap(int side)
{
    for (int i = 0; i <= ranks; i++) OK(ucc_mem_unmap(i < ranks ? &handles[side][i] : &exported[side]));
}
{% endif %}

int main(int argc, char **argv)
{
    start_ranks({{ p.world }}, argc, argv);
{{ settings }}{{ main }}    _exit(0);
}
