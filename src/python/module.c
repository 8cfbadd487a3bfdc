#include "python/native.h"

#include "base/base.h"

#define CONSTANT(name)                                                                                                 \
    { #name, SEQFS_##name }

static const struct {
    const char *name;
    long value;
} constants[] = {CONSTANT(AGAIN),         CONSTANT(CREATE),       CONSTANT(PARALLEL),  CONSTANT(FOR_ACCESS),
                 CONSTANT(FOR_VIEW),      CONSTANT(FOR_TREES),    CONSTANT(FOR_NEW),   CONSTANT(FOR_PARTS),
                 CONSTANT(FOR_PACK),      CONSTANT(FOR_EXTRACT),  CONSTANT(FOR_ARROW), CONSTANT(FOR_VERIFY),
                 CONSTANT(FOR_ERASE),     CONSTANT(FOR_IMPORT),   CONSTANT(REPEATS),   CONSTANT(TAKES_PATH),
                 CONSTANT(TAKES_AT_FILE), CONSTANT(TAKES_ADDRESS)};

static PyType_Spec *const types[] = {&records_spec, &writing_spec, &files_spec};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "seqfs._native", .m_size = -1,
                                 .m_methods = task_functions};

static bool add(PyObject *module, const char *name, PyObject *object) {
    return object && PyModule_AddObjectRef(module, name, object) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    OWNED module = PyModule_Create(&definition);
    OWNED options = module ? options_list() : NULL;
    bool made = add(module, "options", options) &&
                add(module, "DamagedError",
                    damaged_error = PyErr_NewExceptionWithDoc(
                        "seqfs.DamagedError", "Stored bytes are cut off or corrupt.", PyExc_OSError, NULL)) &&
                add(module, "ArchiveWarning",
                    archive_warning = PyErr_NewExceptionWithDoc("seqfs.ArchiveWarning",
                                                                "Something that is no failure, such as a stale index.",
                                                                PyExc_UserWarning, NULL)) &&
                add(module, "Cursor", cursor_type = PyType_FromSpec(&cursor_spec)) &&
                PyModule_AddStringConstant(module, "version", seqfs_version()) == 0;
    for (size_t i = 0; made && i < COUNT_OF(types); i++) {
        OWNED type = PyType_FromSpec(types[i]);
        made = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    }
    for (size_t i = 0; made && i < COUNT_OF(constants); i++)
        made = PyModule_AddIntConstant(module, constants[i].name, constants[i].value) == 0;
    return made ? Py_NewRef(module) : NULL;
}
