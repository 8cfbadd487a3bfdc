/* The machine that follows bytecode without running it. In place of data it has values that say what is known of them:
 * "the third thing that was read", "an array of that length". Each read adds a node to a layout, a branch on something
 * read becomes a condition, and a loop that counts becomes an array. Where reads depend on anything else, it refuses.
 *
 * All its memory is freed at once, so a refusal jumps straight out. */
#pragma once

#include "base/parser.h"
#include "decode/jar/class_path.h"
#include "writable/shape.h"

#include <setjmp.h>

typedef struct machine machine;
typedef struct java_class java_class;
typedef struct node node;
typedef struct value value;

/* ---- class_file.c ---- */

enum {
    ACC_PRIVATE = 0x2,
    ACC_STATIC = 0x8,
    ACC_FINAL = 0x10,
    ACC_ABSTRACT = 0x400,
    ACC_SYNTHETIC = 0x1000,
    ACC_ENUM = 0x4000,
};

/* A field or a method. */
typedef struct java_member {
    java_class *owner;
    bytes name;
    bytes descriptor;
    unsigned flags;
    size_t stack_size;
    size_t local_count;
    bytes code;
    bytes handlers;
    bytes variables;                  /* their names, where there is debugging information */
    struct instruction *instructions; /* NULL until it is called */
    int instruction_count;
} java_member;

/* Names of classes have dots. */
struct java_class {
    java_class *next;
    bytes name;
    bool is_missing;
    unsigned flags;
    bytes super;
    bytes interfaces;
    struct constant *constants;
    size_t constant_count;
    java_member *members;
    size_t member_count;
    bytes bootstraps;
    value *statics;           /* NULL until it is initialised */
    const struct write *heap; /* as its initialiser left it */
};

/* What an instruction names. */
typedef struct reference {
    bytes class_name;
    bytes name;
    bytes descriptor;
} reference;

/* NULL for a class that is missing, or is one of a library. */
java_class *load_class(machine *m, bytes name);
java_member *find_member(machine *m, const java_class *class, bytes name, bytes descriptor);
bytes constant_text(machine *m, const java_class *class, uint64_t index);
bytes constant_class(machine *m, const java_class *class, uint64_t index);
reference constant_reference(machine *m, const java_class *class, uint64_t index);
value *constant_value(machine *m, const java_class *class, uint64_t index);
/* Gives the method that an invokedynamic makes a lambda of, or one with no name. */
reference constant_lambda(machine *m, const java_class *class, uint64_t index, bool *is_static);

/* ---- flow.c ---- */

/* Those of the JVM that are named anywhere. OP_CASE is one test of a switch, and takes the value only if it jumps. */
/* clang-format off */
enum {
    OP_NOP, OP_NULL, OP_ICONST_M1, OP_LCONST_0 = 9, OP_FCONST_0 = 11, OP_BIPUSH = 16, OP_SIPUSH, OP_LDC, OP_LDC_W,
    OP_LDC2_W, OP_ILOAD, OP_ALOAD = 25, OP_ILOAD_0, OP_IALOAD = 46, OP_ISTORE = 54, OP_ISTORE_0 = 59, OP_IASTORE = 79,
    OP_POP = 87, OP_POP2, OP_DUP, OP_SWAP = 95, OP_IADD, OP_ISUB = 100, OP_IMUL = 104, OP_INEG = 116, OP_ISHL = 120,
    OP_IAND = 126, OP_IOR = 128, OP_IINC = 132, OP_I2L, OP_L2I = 136, OP_I2B = 145, OP_LCMP = 148, OP_IFEQ = 153,
    OP_IF_ICMPEQ = 159, OP_IF_ACMPEQ = 165, OP_GOTO = 167, OP_JSR, OP_RET, OP_TABLESWITCH, OP_LOOKUPSWITCH, OP_IRETURN,
    OP_RETURN = 177, OP_GETSTATIC, OP_PUTSTATIC, OP_GETFIELD, OP_PUTFIELD, OP_INVOKEVIRTUAL, OP_INVOKESPECIAL,
    OP_INVOKESTATIC, OP_INVOKEINTERFACE, OP_INVOKEDYNAMIC, OP_NEW, OP_NEWARRAY, OP_ANEWARRAY, OP_ARRAYLENGTH, OP_ATHROW,
    OP_CHECKCAST, OP_INSTANCEOF, OP_MONITORENTER, OP_MONITOREXIT, OP_WIDE, OP_MULTIANEWARRAY, OP_IFNULL, OP_IFNONNULL,
    OP_GOTO_W,
    OP_CASE = 255,
};
/* clang-format on */

/* Places that are not instructions. */
enum {
    NOWHERE = -1,
    AT_RETURN = -2,
};

typedef struct instruction {
    int op; /* loads, stores and small constants have one form each */
    int offset;
    int32_t operand;
    int32_t second;
    int next; /* the index of an instruction */
    int jump;
    int join;         /* where its paths meet again; NOWHERE if all of them throw */
    const bool *body; /* if it starts a loop: whether each instruction is in that */
    int at_eof;       /* and the handler of an EOFException in there */
    int order;
    bool is_open;
    bool starts_loop;
} instruction;

void prepare_method(machine *m, java_member *method);
/* Whether the method goes on if the instruction throws an EOFException, which it catches by that name. */
bool survives_eof(machine *m, const java_member *method, const instruction *at);
/* Whether a handler that is not followed, and that goes on, uses this local. */
bool handler_uses(machine *m, const java_member *method, size_t slot);

/* ---- layout.c ---- */

/* In the order of the JVM's branches, so that the lowest bit negates. */
typedef enum relation {
    IS_EQUAL,
    IS_UNEQUAL,
    IS_BELOW,
    IS_AT_LEAST,
    IS_ABOVE,
    IS_AT_MOST,
    HAS_NO_BITS,
    HAS_BITS,
} relation;

typedef struct test {
    node *field; /* NULL when the outcome depends on something that is not known */
    relation how;
    int64_t number;
    bytes text;
} test;

static inline test negation(test self) {
    self.how ^= 1;
    return self;
}

/* Where something went, the weakest first. A node gets its name by following that to a field. */
typedef enum passage {
    PASSED_NOWHERE,
    PASSED_TO_ARITHMETIC,
    PASSED_TO_CALL,
    PASSED_AS_IS,
    PASSED_AS_KEY,
    PASSED_AS_ELEMENT,
    PASSED_TO_FIELD,
} passage;

typedef struct trail {
    struct trail *next;
    passage how;
    bytes name; /* of the field */
} trail;

typedef enum node_kind {
    NODE_TYPE,
    NODE_BYTES,
    NODE_LOOP,
    NODE_STRUCT,
    NODE_OPTIONAL,
    NODE_IF,
    NODE_CHECK,
} node_kind;

struct node {
    node_kind kind;
    const char *type;   /* as a schema spells it, or the word before its bracket */
    const char *moment; /* its type if all that became of it is a Date */
    node *parent;
    node *first;
    node *last;
    node *next;
    node *otherwise; /* an `if` with the opposite test, and the same parent and next */
    test test;
    node *counter; /* the field with the count of bytes or items; or else: */
    const char *count;
    trail *trail;
    bytes name;       /* until the layout is spelled, the one to use if it reaches no field */
    bytes inner_name; /* tells it from others that reach the same field */
    size_t use_count; /* by counts and tests */
    bool is_copied;   /* its value may be in more than one place */
    bool is_whole;    /* a struct that holds only this is just this */
    bool has_twin;    /* of its name, under the opposite condition */
    bool may_be_cut;  /* the value may end before it */
    bool is_spelled;
};

void pass(machine *m, trail *from, trail *to, passage how, bytes name);
void append_nodes(machine *m, node *parent, node *first);
/* Adds a node to the open one. */
node *emit(machine *m, node_kind kind, const char *type);
bool holds_reads(machine *m, const node *parent);
bool same_reads(const node *a, const node *b);
void spell_layout(machine *m, node *top, buffer *out);

/* ---- values.c ---- */

typedef enum knowledge {
    UNKNOWN,
    A_NUMBER,
    A_STRING,
    A_CLASS,
    A_NULL,
    A_READ,    /* what `field` holds, plus `number` */
    A_MASKED,  /* the same, and `number` */
    A_COUNTER, /* what local `slot` held as this turn of `loop` began, plus `number` */
    A_CHOICE,  /* `yes` if `test` holds, and otherwise `no` */
    NO_CHOICE, /* none of the entries of a table */
    AN_OBJECT,
    THE_INPUT,
} knowledge;

struct value {
    knowledge is;
    bool has_input; /* it is the input, or may lead to it */
    trail *trail;   /* may be NULL */
    int64_t number;
    bytes text;       /* a string, or the name of a class, or of an object's class */
    node *field;      /* of an array of bytes: what filled it last */
    bool is_narrowed; /* by a cast, so it serves as a count but not in a test */
    const struct loop *loop;
    size_t slot;
    test test;
    value *yes;
    value *no;
    unsigned depth;

    /* Of an object: */
    uint64_t birth;
    bool is_vague;              /* it stands for several, or null; only its class and its final fields are known */
    bool is_plain;              /* it was made without arguments */
    java_class *made_by;        /* in its initialiser */
    const struct write *finals; /* these are the same on every path */
    value *length;              /* of an array or a range */
    value *blank;               /* what an array's elements start as */
    const struct call *lambda;  /* with the arguments that it has captured */
};

/* The heap is a list of writes, the latest first, so that paths share what they have in common. With neither a field
 * nor an index, all that was known of the object is forgotten. */
typedef struct write {
    const struct write *earlier;
    value *object;
    const java_member *field;
    value *index;
    value *stored;
} heap_write;

typedef struct state {
    value **slots; /* the locals, and then the stack */
    size_t size;
    size_t top;
    const heap_write *heap;
    value *result; /* of the last call */
} state;

value *new_value(machine *m, value like);
value *unknown(machine *m);
value *number(machine *m, int64_t is);
value *new_object(machine *m, bytes class_name);
value *read_value(machine *m, node *field);
/* An unknown that is made of `from`. */
value *derived(machine *m, value *from, passage how);
void pass_value(machine *m, value *from, trail *to, passage how, bytes name);

bool same_value(const value *a, const value *b);
value *choose(machine *m, test when, value *yes, value *no);
/* Takes the side of a choice that the conditions around the open node imply. */
value *decide(machine *m, value *self);
/* Gives 1, 0, or a choice of those. */
value *compare(machine *m, relation how, value *a, value *b);
value *calculate(machine *m, int op, value *a, value *b);

value *get_field(machine *m, const state *s, value *object, const java_member *field);
void put_field(machine *m, state *s, value *object, const java_member *field, value *stored);
value *get_element(machine *m, const state *s, value *array, value *index);
void put_element(machine *m, state *s, value *array, value *index, value *stored);
void add_write(machine *m, state *s, heap_write added);
/* With `deeply`, all that it leads to as well. */
void forget(machine *m, state *s, value *object, bool deeply);

state copy_state(machine *m, const state *s);
/* `*s` is the state that both began as, when the machine had made `births` objects. */
void join_states(machine *m, state *s, uint64_t births, test when, const state *yes, const state *no);

/* ---- control.c ---- */

/* These and all that take a state give false if every path throws. */
typedef bool action(machine *m, state *s, value *chosen, void *context);
typedef bool loop_body(machine *m, state *s, void *context);

/* Acts on each side of a choice under its condition, or just on any other value. */
bool split(machine *m, state *s, value *choice, action *act, void *context);
/* Follows `turn` as the body of a loop. */
void repeat(machine *m, state *s, value *count, loop_body *turn, void *context);
void set_count(machine *m, node *counted, value *count);
bool run_method(machine *m, state *s, java_member *method, value **arguments, size_t count);

/* ---- instructions.c ---- */

void push(machine *m, state *s, value *pushed, size_t width);
value *pop(machine *m, state *s, size_t width);
/* For one that does not branch or return. */
bool execute(machine *m, state *s, const instruction *at);

/* ---- calls.c and models.c ---- */

typedef struct call {
    reference to;
    bool is_static;
    bool is_virtual;
    value **arguments; /* the receiver first, and one for a long too */
    size_t count;
} call;

/* Takes the next parameter off a descriptor, and gives its slots; 0 at the end. */
size_t take_parameter(bytes *descriptor);
bool invoke(machine *m, state *s, call made);
bool invoke_on(machine *m, state *s, value *object, const char *name, const char *descriptor, value *argument);
/* Leaves the object as the result. */
bool instantiate(machine *m, state *s, bytes class_name);
bool read_fields(machine *m, state *s, value *object, value *input);
/* False if it is certain to have no readFields. */
bool may_be_writable(machine *m, bytes class_name);
/* Where there is none, `class_name` becomes that of the first superclass that is not at hand. */
java_member *resolve_member(machine *m, reference *wanted);
value *statics_of(machine *m, java_class *class);

/* Whether the class is never read from a jar, since what it does with the input is known or is refused. */
bool is_library_class(bytes name);
/* Whether a schema can name the class. */
bool is_known_class(const machine *m, bytes name);
/* False unless it is known what the method does, were it of that class. */
bool run_model(machine *m, state *s, const call *made, bytes class_name, bool *goes_on);

/* ---- derive.c ---- */

/* An object whose reads go into a struct. */
typedef struct owner {
    const struct owner *outer;
    value *object;
} owner;

/* What a refusal that is caught must put back. */
typedef struct position {
    const java_member *method;
    struct loop *loop; /* the innermost of that method */
    node *open;
    const owner *owner;
    java_class *initialising;
    unsigned depth;
    jmp_buf *escape;
    uint64_t steps_kept; /* for after the call that is being attempted */
} position;

struct machine {
    position at;
    const class_path *path;
    class_schemas described;
    java_class *classes;
    uint64_t births;
    uint64_t steps_left;
    ARRAY(void *) blocks;
    uint8_t *room;
    size_t room_size;
    buffer file;
    buffer text;
    bytes wanted; /* the class */
    jmp_buf end;
    seqfs_error *error;
};

/* A refusal inside a call that cannot read only makes its effects unknown. */
PRINTF_LIKE(2) _Noreturn void refuse(machine *m, const char *format, ...);
_Noreturn void refuse_code(machine *m);
/* Ends all the work, with the error as it is. */
_Noreturn void give_up(machine *m);
void spend(machine *m, uint64_t steps);
/* Bounds recursion. The caller lowers `at.depth` again. */
void descend(machine *m);
/* Zeroed. */
void *allocate(machine *m, size_t size);
PRINTF_LIKE(2) const char *format_text(machine *m, const char *format, ...);
