/* The extension module seqfs._native. It uses only the public API and base, and only Python's limited API. */
#pragma once

#ifndef Py_LIMITED_API
#define Py_LIMITED_API 0x030a0000
#endif
/* No format has a #. Built with the headers of Python 3.13, those fail on older releases. */
#include <Python.h>

#include "base/array.h"
#include "base/buffer.h"

#include <seqfs/seqfs.h>
#include <stdbool.h>
#include <sys/queue.h>

/* `OWNED x = ...;` gives up its reference, if it has one, when it leaves scope. */
#define OWNED __attribute__((cleanup(owned_cleanup))) PyObject *
static inline void owned_cleanup(PyObject **object) {
    Py_XDECREF(*object);
}

/* The end of a tp_dealloc. */
static inline void object_free(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* ---- advice.c ---- */

/* A message of the library, with its advice in Python's terms and any bytes of a path made printable. */
PyObject *message_of(const char *message);
/* The same as a C string, which needs no GIL. */
void message_reword(const char *message, buffer *out);

/* ---- call.c ---- */

extern PyObject *damaged_error;
extern PyObject *archive_warning;

/* The time that a thread spends in the library, without the GIL. */
typedef struct call {
    PyThreadState *thread;
    struct call *outer; /* which a signal handler has interrupted */
    struct notice *notices;
    bool damage_fails; /* set it to make a warning of damage a failure */
    bool is_writing;
    PyObject *raised; /* by a signal handler */
    seqfs_error error;
} call;

void call_begin(call *self);
/* For a call that makes files, or uses an unfinished writer. */
void call_begin_writing(call *self);
/* Issues the warnings. False, with an exception, after a failure, a signal or a warning that is an error. SEQFS_END is
 * no failure. */
bool call_end(call *self, seqfs_status status);

/* For seqfs_options. */
void call_warn(void *unused, seqfs_status status, const char *message);
int call_is_interrupted(void *unused);

/* Gives NULL. */
PyObject *raise_error(const seqfs_error *error);
/* Clears the exception that is set, and gives it. */
PyObject *take_exception(void);

#define CHECK_INTERVAL_MS 100 /* between two turns that the library gives to Python */
int64_t coarse_milliseconds(void);

/* ---- termination.c ---- */

/* Work that must not be left half done when the process is told to end. */
typedef struct unfinished {
    LIST_ENTRY(unfinished) link;
    pid_t process;
    /* To be closed then. A task has neither, and undoes its own work when it is interrupted. */
    seqfs_writer *writer;
    seqfs_editor *editor;
} unfinished;

/* Closes what it holds. */
void unfinished_undo(const unfinished *self);

/* The process does not end between these two, and neither returns once it has been told to. Do not hold the GIL. */
void termination_defer(void);
void termination_allow(void);
bool termination_has_begun(void);

/* Call these between the two. */
void unfinished_add(unfinished *self);
void unfinished_remove(unfinished *self);

/* ---- options.c ---- */

/* Converters for PyArg_Parse, whose results point into the object. They take bytes or None, a tuple of bytes, and the
 * Options of seqfs/_options.py. Free the results of the last two after a failure too. */
int read_string(PyObject *object, const char **out);
int read_strings(PyObject *tuple, text_list *out);
int options_read(PyObject *object, seqfs_options *out);
void options_free(seqfs_options *self);
#define AUTO_OPTIONS __attribute__((cleanup(options_free))) seqfs_options

/* A dict from the name of each option to its group, what it takes, and its traits. */
PyObject *options_list(void);

/* ---- values.c ---- */

PyObject *text_of(seqfs_bytes text);
PyObject *scalar_of(const seqfs_item *item);
/* The record's key, or else its value. */
PyObject *decode_side(const seqfs_records *records, const seqfs_record *record, bool is_value);

/* An object as items. They stay valid without the GIL, as long as the object itself lives. Start with a zeroed one. */
typedef struct items {
    ARRAY(seqfs_item) all;
    PyObject *kept; /* NULL, or a list of what the items point into */
} items;

bool items_read(items *self, PyObject *object);
void items_free(items *self);
#define AUTO_ITEMS __attribute__((cleanup(items_free))) items

/* Absent if nothing was read. */
static inline seqfs_datum items_datum(const items *self) {
    return (seqfs_datum){self->all.count ? SEQFS_DECODED : SEQFS_ABSENT, .items = self->all.items};
}

/* ---- The types ---- */

typedef enum yields {
    YIELDS_PAIRS,
    YIELDS_KEYS,
    YIELDS_VALUES,
} yields;

/* It sets the query's size. */
PyObject *cursor_new(seqfs_records *records, seqfs_query query, yields what);

extern PyObject *cursor_type;
extern PyType_Spec cursor_spec;
extern PyType_Spec records_spec;
extern PyType_Spec writing_spec;
extern PyType_Spec files_spec;
extern PyMethodDef task_functions[];
