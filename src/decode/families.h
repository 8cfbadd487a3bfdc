/* The decoders that need C. Each reads one value, as docs/decoding.md describes it. */
#pragma once

#include "writable/class_set.h"

#define HADOOP_IO "org.apache.hadoop.io."
#define NUTCH "org.apache.nutch."
#define MAHOUT "org.apache.mahout."

/* Hands the table to writable/ as the library is loaded, so that no way into the library can come before it. */
void decode_register(void);

decoder_function hadoop_read_map;
decoder_function hadoop_read_primitive_array;
decoder_function hadoop_read_object;
decoder_function hadoop_read_tuple;

decoder_function nutch_read_crawl_datum;
decoder_function nutch_read_map;

decoder_function mahout_read_varint;
decoder_function mahout_read_vector;
decoder_function mahout_read_matrix;
decoder_function mahout_read_polymorphic;

decoder_function hbase_read_result;

decoder_function cascading_read_tuple;

decoder_function thrift_read;
decoder_function msgpack_read;
decoder_function typed_bytes_read;
decoder_function protobuf_read;
decoder_function java_read;
decoder_function pickle_read;

/* Java serialization, or what saveAsPickleFile wraps in it. */
decoder_function spark_read_batch;
/* A pickle, or that same wrapping. */
decoder_function spark_read_pickles;

/* For java.c: the classes of Java's library that show as what they stand for, and not as their fields. */
typedef struct java_form java_form;
/* NULL for any other class. */
const java_form *java_form_of(bytes class_name);
/* Changes `object`, which has been read. `written` is an array of the objects that its writeObject added. */
void java_form_apply(const java_form *self, reading *in, datum *object, datum *written);

/* The table's `derive`, in jar/. */
RESULT derive_schema(class_schemas described, bytes class_name, char **out, seqfs_error *error);

#define JAVA_STREAM_HEADER bytes_of("\xac\xed\x00\x05", 4)
#define JAVA_RESET 0x79
