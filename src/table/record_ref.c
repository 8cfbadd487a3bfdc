#include "table/record_ref.h"

bytes record_ref_store(const record_ref *ref, uint8_t room[RECORD_REF_LIMIT]) {
    const seq_place *place = &ref->place;
    const uint64_t fields[] = {place->offset,      place->stored_skip, place->stored_size, ref->size + 1,
                               place->part,        place->index,       place->value_at,    place->value_size,
                               place->values_size, place->mismatched};
    size_t count = COUNT_OF(fields);
    while (!ref->map.size && count > 1 && fields[count - 1] == 0)
        count--;
    uint8_t *end = room;
    for (size_t i = 0; i < count; i++)
        end = store_vint(end, (int64_t)fields[i]);
    return bytes_of(room, (size_t)(end - room));
}

seqfs_status record_ref_encode(const record_ref *ref, buffer *out, seqfs_error *error) {
    buffer_clear(out);
    uint8_t *room = buffer_reserve(out, RECORD_REF_LIMIT);
    if (room)
        out->size = record_ref_store(ref, room).size;
    if (ref->map.size)
        buffer_put(out, ref->map);
    return buffer_check(out, error);
}

static uint32_t optional_field(parser *in) {
    return in->rest.size ? (uint32_t)parser_count(in, UINT32_MAX) : 0;
}

bool record_ref_decode(bytes payload, record_ref *out) {
    parser in = parser_of(payload);
    seq_place *place = &out->place;
    place->offset = parser_count(&in, INT64_MAX);
    place->stored_skip = optional_field(&in);
    place->stored_size = optional_field(&in);
    out->size = (uint64_t)optional_field(&in) - 1;
    place->part = optional_field(&in);
    place->index = optional_field(&in);
    place->value_at = optional_field(&in);
    place->value_size = optional_field(&in);
    place->values_size = optional_field(&in);
    place->mismatched = optional_field(&in); /* never in the cache, which takes no faulty catalog */
    out->map = in.rest;
    return !in.failed;
}
