#include "api/sources.h"

#include "api/records.h"
#include "archive/view/matches.h"

#include <unistd.h>

seqfs_status sources_visit(const settings *chosen, const char *const *locations, size_t count, source_walk *walk,
                           seqfs_error *error) {
    for (size_t i = 0; i < count; i++) {
        bool streams = !chosen->how.input && settings_mean_input(chosen, locations[i]);
        seqfs_status status =
            streams ? sources_walk_stream(walk, STDIN_FILENO, error) : sources_walk(walk, locations[i], error);
        if (status == SEQFS_END)
            break;
        walk->unread += status != SEQFS_OK;
        TRY(context_go_on(chosen->how.context, status, error));
    }
    return SEQFS_OK;
}

typedef struct public_walk {
    const settings *chosen;
    seqfs_purpose purpose;
    seqfs_source_visit visit;
    void *context;
    bool met_unfit;  /* in the archive before, which a stream goes on from */
    matching *found; /* NULL, or what is matched on the way, since it could not be before */
} public_walk;

static seqfs_status hand_over(public_walk *self, archive_source *visited, seqfs_error *error) {
    const settings *chosen = self->chosen;
    view_options seen = chosen->how.view;
    seen.field_is_optional = *visited->below;
    if (self->found)
        TRY(matches_add_archive(self->found, visited->archive, &seen, error));
    AUTO(seqfs_records) *records = NULL;
    TRY(records_of_archive(&visited->archive, &seen, chosen, &records, error));
    if (self->purpose != SEQFS_TO_DESCRIBE)
        archive_warn_of_pending(records->archive, "shown");
    records->met_unfit = self->met_unfit && visited->continues;
    bool is_stream = !chosen->how.input && settings_mean_input(chosen, visited->path);
    seqfs_status status =
        self->visit(self->context, &(seqfs_source){records, visited->path, visited->below, is_stream}, error);
    self->met_unfit = records->met_unfit;
    if (status == SEQFS_END && self->found && matching_wants_records(self->found))
        matching_give_up(self->found);
    return status;
}

static seqfs_status visit_source(void *context, archive_source *visited, seqfs_error *error) {
    public_walk *self = context;
    seqfs_status status = hand_over(self, visited, error);
    return status == SEQFS_END ? status : context_go_on(self->chosen->how.context, status, error);
}

seqfs_status seqfs_walk(const char *const *locations, size_t count, const seqfs_options *options, seqfs_purpose purpose,
                        seqfs_source_visit visit, void *context, seqfs_error *error) {
    AUTO_SETTINGS chosen = {0};
    archive_options *how = &chosen.how;
    TRY(settings_read(options, &chosen, error));
    if (purpose != SEQFS_TO_SCAN)
        TRY(settings_spool_input(&chosen, locations, count, error));
    how->read_only = true;
    how->names_left_out = how->credentials.does_without_ranges = purpose != SEQFS_TO_DESCRIBE;
    how->view.seeks_few = purpose == SEQFS_TO_SEEK;
    if (how->view.seeks_few && how->view.names == NAMES_INDEX) /* which would drop the keys */
        how->view.names = NAMES_HEX;
    AUTO(matching) *found = NULL;
    TRY(settings_can_reread(&chosen, locations, count) ? matches_require(locations, count, how, error)
                                                       : matches_open(&how->view, &found, error));
    public_walk self = {&chosen, purpose, visit, context, false, found};
    source_walk walk = {how, .with_hidden = purpose == SEQFS_TO_DESCRIBE, .visit = visit_source, .context = &self};
    TRY(sources_visit(&chosen, locations, count, &walk, error));
    return found ? matching_judge(found, error) : SEQFS_OK;
}
