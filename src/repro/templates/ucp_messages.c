{% if "probe(" in calls %}

static void probe(int number, ucp_tag_t tag, ucp_tag_t mask, int removes)
{
    ucp_tag_recv_info_t info;
    while (!(ops[number].message = ucp_tag_probe_nb(worker, tag, mask, removes, &info)))
        progress();
    check_info(&ops[number], info);
}
{% endif %}
{% if "amrecv" in used %}

static ucs_status_t on_message(void *own, const void *header, size_t header_length, void *data, size_t length, const ucp_am_recv_param_t *param)
{
    struct op *op = own;
    int is_rendezvous = !!(param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV), lasts = is_rendezvous || (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_DATA);
    ucs_status_t status = UCS_OK;
    REQUIRE(op->memory && !op->has_arrived);
    EXPECT(header_length, op->header_length, "the length of the header");
    EXPECT(length, op->length, "the length of the data");
    REQUIRE(header_length == 0 || memcmp(header, op->header, header_length) == 0);
    REQUIRE(!(op->sent_flags & (is_rendezvous ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV)));
    REQUIRE(!is_rendezvous || !(param->recv_attr & UCP_AM_RECV_ATTR_FLAG_DATA));
    REQUIRE(lasts || !(op->traits & PERSISTENT));
    REQUIRE(!(op->sent_flags & UCP_AM_SEND_FLAG_REPLY) || (param->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP));
    op->reply_ep = op->sent_flags & UCP_AM_SEND_FLAG_REPLY ? param->reply_ep : NULL;
    if (lasts && (op->traits & (KEPT | FETCHED | RELEASED)))
        op->kept = data, op->traits |= is_rendezvous && (op->traits & KEPT) ? FETCHED : 0, status = UCS_INPROGRESS;
    else if (op->traits & (DROPPED | RELEASED | REFUSED))
        status = op->traits & REFUSED ? UCS_ERR_REJECTED : UCS_OK;
    else if (is_rendezvous || (lasts && (op->traits & INSIDE)))
        CALL(ucp_am_recv_data_nbx(worker, data, op->buffer, op->count, &op->param)), status = UCS_INPROGRESS;
    else
        copy(op, 0, data, length, 1);
    return op->has_arrived = 1, status;
}

static void set_handler(struct op *op)
{
    ucp_am_handler_param_t param = {.id = op->tag, .cb = on_message, .arg = op};
    param.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS | UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
    param.flags = (op->traits & WHOLE ? UCP_AM_FLAG_WHOLE_MSG : 0) | (op->traits & PERSISTENT ? UCP_AM_FLAG_PERSISTENT_DATA : 0);
    OK(ucp_worker_set_am_recv_handler(worker, &param));
}

/* Waits for the handler, and takes what it has kept. */
static void take_message(int number)
{
    while (!ops[number].has_arrived)
        progress();
    if (!(op = &ops[number])->kept)
        return;
    progress();
    if (op->traits & FETCHED)
        START(number, ucp_am_recv_data_nbx(worker, op->kept, op->buffer, op->count, &op->param));
    else
        copy(op, 0, op->kept, op->traits & KEPT ? op->length : 0, 1), ucp_am_data_release(worker, op->kept);
}
{% endif %}
{% if "poll_stream" in calls %}

static void poll_stream(ucp_ep_h wanted)
{
    for (ucp_stream_poll_ep_t ready = {0}; ready.ep != wanted; progress())
        REQUIRE(ucp_stream_worker_poll(worker, &ready, 1, 0) >= 0);
}
{% endif %}
{% if "read_in_parts" in calls %}

static void read_in_parts(int number, ucp_ep_h from)
{
    op = &ops[number];
    for (size_t done = 0; done < op->room; done += op->info.length) {
        void *data;
        view(op, done);
        if (op->traits & LENT) {
            while (!(data = ucp_stream_recv_data_nb(from, &op->info.length)))
                progress();
            REQUIRE(UCS_PTR_IS_PTR(data));
            copy(op, 0, data, op->info.length, 1), ucp_stream_data_release(from, data);
        } else {
            CALL(ucp_stream_recv_nbx(from, op->buffer, op->count, &op->info.length, &op->param)), complete(op, progress);
            REQUIRE(op->info.length % op->unit == 0);
        }
        REQUIRE(op->info.length <= op->room - done);
    }
}
{% endif %}
