#include "cli/progress.h"

#include "base/lock.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DRAW_SECONDS 0.3
#define REDRAW_SECONDS 0.1
#define CELLS 20
#define USUAL_COLUMNS 80

static struct {
    pthread_mutex_t lock;
    const char *_Atomic activity; /* NULL when there is nothing to draw */
    atomic_bool counts_files;
    bool drawn;
    uint64_t done;
    uint64_t total;
    double started;
    double next_draw;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER};

double progress_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

size_text size_as_text(uint64_t size) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double scaled = (double)size;
    size_t unit = 0;
    for (; scaled >= 1024; unit++)
        scaled /= 1024;
    size_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0, scaled, units[unit]);
    return out;
}

static void erase(void) {
    if (bar.drawn)
        fputs("\r\033[K", stderr);
    bar.drawn = false;
}

static void draw_if_due(void) {
    double now = progress_clock();
    if (!bar.activity || bar.done == 0 || now < bar.next_draw)
        return;
    bar.next_draw = now + REDRAW_SECONDS;
    double rate = (double)bar.done / (now - bar.started);
    char line[160];
    if (bar.total) {
        uint64_t done = MIN(bar.done, bar.total);
        double share = (double)done / (double)bar.total;
        int filled = (int)(share * CELLS);
        unsigned left = (unsigned)MIN((double)(bar.total - done) / rate + 0.5, 1e9);
        snprintf(line, sizeof line, "%s [%.*s%*s] %3d%%  %s/s  %u:%02u left", bar.activity, filled,
                 "####################", CELLS - filled, "", (int)(share * 100), size_as_text((uint64_t)rate).text,
                 left / 60, left % 60);
    } else if (bar.counts_files) {
        snprintf(line, sizeof line, "%s: %" PRIu64 " files", bar.activity, bar.done);
    } else {
        snprintf(line, sizeof line, "%s %s  %s/s", bar.activity, size_as_text(bar.done).text,
                 size_as_text((uint64_t)rate).text);
    }
    /* A line that wraps cannot be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
    bar.drawn = true;
}

void progress_start(const char *activity, uint64_t total) {
    HOLD_MUTEX(&bar.lock);
    erase();
    bar.activity = activity;
    bar.done = 0;
    bar.total = total;
    bar.started = progress_clock();
    bar.next_draw = bar.started + FIRST_DRAW_SECONDS;
}

void progress_set(uint64_t done) {
    if (!bar.activity)
        return;
    HOLD_MUTEX(&bar.lock);
    bar.done = done;
    draw_if_due();
}

void progress_end(void) {
    progress_start(NULL, 0);
}

void progress_show(const seqfs_progress *progress) {
    if (progress->activity != bar.activity || !progress->done)
        progress_start(progress->activity, progress->total);
    bar.counts_files = progress->counts_files;
    progress_set(progress->done);
}

void progress_print_line(const char *prefix, const char *line) {
    HOLD_MUTEX(&bar.lock);
    erase();
    fprintf(stderr, "%s%s\n", prefix, line);
}
