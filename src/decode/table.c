/* The built-in classes and encodings. A class is a schema wherever one can describe it. */
#include "decode/families.h"
#include "decode/jar/class_path.h"

/* clang-format off */
#define METADATA(string) "map(int," string ",array(int," string "))"
#define STATUS_ARGUMENTS                                                                                               \
    "if version == 1 {args: array(int?, CompressedString)} else {args: array(int?, string(int?))}"

#define PAGE(string)                                                                                                   \
    "url:" string ", base:" string ", content: BytesWritable, content_type:" string ", metadata:" METADATA(string)
#define CONTENT                                                                                                        \
    "either({version: int, check version == -1," PAGE("Text") "},"                                                     \
    "       zlib(int, {version: byte, check version >= 0, check version <= 2,"                                         \
    "                  if version == 2 {" PAGE("Text") "} else {" PAGE("UTF8") "}}))"

/* Links gained their metadata, and Text took the place of UTF8, with no new version. */
#define LINKS(url, string, more) "array(int, {" url ":" string ", anchor:" string more "})"
#define LINK_METADATA ", md: optional(MapWritable)"
#define INLINKS                                                                                                        \
    "either({inlinks:" LINKS("from_url", "Text", LINK_METADATA) "},"                                                   \
    "       {inlinks:" LINKS("from_url", "Text", "") "},"                                                              \
    "       {inlinks:" LINKS("from_url", "UTF8", "") "})"
#define PARSE_DATA_5(more)                                                                                             \
    "{version: byte, check version == 5, status: ParseStatus, title: Text, outlinks:" LINKS("to_url", "Text", more)    \
    ", content_meta:" METADATA("Text") ", parse_meta:" METADATA("Text") "}"
#define PARSE_DATA                                                                                                     \
    "either(" PARSE_DATA_5(LINK_METADATA) "," PARSE_DATA_5("") ","                                                     \
    "       {version: byte, check version >= 2, check version <= 4, status: ParseStatus, title: UTF8,"                 \
    "        outlinks:" LINKS("to_url", "UTF8", "") ","                                                                \
    "        if version == 2 {content_meta: map(int, UTF8, array(1, UTF8))} else {content_meta:" METADATA("UTF8") "}," \
    "        if version == 4 {parse_meta:" METADATA("UTF8") "}})"

#define CLUSTER                                                                                                        \
    "id: int, num_observations: long, total_observations: long, center: VectorWritable, radius: VectorWritable,"       \
    "s0: double, s1: VectorWritable, s2: VectorWritable"
#define MEASURED_CLUSTER "measure: UTF," CLUSTER
#define OLD_CLUSTER(count, more)                                                                                       \
    "{measure: UTF, id: int, num_points:" count ", center: VectorWritable, radius: VectorWritable" more "}"
/* Two choices for an either: 0.5 widened the count, with no mark in the bytes. */
#define CLUSTERS_BEFORE_0_7(more) OLD_CLUSTER("long", more) "," OLD_CLUSTER("int", more)
#define CONVERGED ", converged: boolean"
#define WEIGHTED_VECTOR "vector: VectorWritable, weight: double"
#define WEIGHTED_PROPERTY_VECTOR WEIGHTED_VECTOR ", properties: map(int, UTF, UTF)"
/* clang-format on */

static const decoder rows[] = {
    /* Where several encodings fit, the first is named: bytes fit the later ones more easily by chance. */
    {"java", .read = java_read},
    {"pickle", .read = spark_read_pickles},
    {"thrift", .read = thrift_read},
    {"msgpack", .read = msgpack_read},
    {"typedbytes", .read = typed_bytes_read, .holds_classes = true},
    {"protobuf", .read = protobuf_read},

    {"com.twitter.elephantbird.mapreduce.io.ThriftWritable",
     .schema = "either(sized(int, thrift), sized(int, NullWritable))"},
    {"com.twitter.elephantbird.mapreduce.io.ProtobufWritable", .schema = "sized(int, protobuf)"},
    {"cascading.tuple.Tuple", .read = cascading_read_tuple, .holds_classes = true},

    {HADOOP_IO "MapWritable", .read = hadoop_read_map, .holds_classes = true},
    {HADOOP_IO "SortedMapWritable", .read = hadoop_read_map, .holds_classes = true},
    {HADOOP_IO "ArrayPrimitiveWritable", .read = hadoop_read_primitive_array},
    {HADOOP_IO "ObjectWritable", .read = hadoop_read_object, .holds_classes = true,
     .fields = "declared_class,instance"},
    {"org.apache.hadoop.mapreduce.lib.join.TupleWritable", .read = hadoop_read_tuple, .holds_classes = true},
    {"org.apache.hadoop.mapred.join.TupleWritable", .read = hadoop_read_tuple, .holds_classes = true},
    {"org.apache.hadoop.typedbytes.TypedBytesWritable", .schema = "sized(int, typedbytes)"},
    {"org.apache.hadoop.hbase.client.Result", .read = hbase_read_result,
     .shows = "cells: array(int, {row: BytesWritable, family: BytesWritable, qualifier: BytesWritable, "
              "timestamp: long, type: Text, value: BytesWritable, tags: BytesWritable})"},

    {NUTCH "protocol.ProtocolStatus",
     .schema =
         "version: byte, check version >= 1, check version <= 2, code: byte, last_modified: long," STATUS_ARGUMENTS},
    {NUTCH "crawl.CrawlDatum", .read = nutch_read_crawl_datum, .holds_classes = true,
     .shows =
         "version: byte, status: byte, status_name: Text, fetch_time: long, retries: byte, fetch_interval: double, "
         "score: float, modified_time: long, signature: Text, meta_data: MapWritable"},
    {NUTCH "crawl.MapWritable", .read = nutch_read_map, .holds_classes = true},
    {NUTCH "crawl.Inlinks", .schema = INLINKS},
    {NUTCH "metadata.Metadata", .schema = METADATA("Text")},
    {NUTCH "protocol.Content", .schema = CONTENT},
    {NUTCH "parse.ParseData", .schema = PARSE_DATA},
    {NUTCH "parse.ParseStatus", .schema = "version: byte, check version >= 1, check version <= 2, major_code: byte, "
                                          "minor_code: short," STATUS_ARGUMENTS},
    {NUTCH "parse.ParseText",
     .schema = "version: byte, if version == 1 {text: CompressedString} else {check version == 2, text: Text}"},

    {MAHOUT "math.VectorWritable", .read = mahout_read_vector,
     .shows = "size: int, indices: array(int, int), values: array(int, double), name: Text"},
    {MAHOUT "math.MatrixWritable", .read = mahout_read_matrix,
     .shows = "rows: int, columns: int, row_indices: array(int, int), row_vectors: array(int, VectorWritable), "
              "column_label_bindings: map(int, Text, int), row_label_bindings: map(int, Text, int)"},
    {MAHOUT "math.VarIntWritable", .read = mahout_read_varint, .shows = "sized(rest, long)"},
    {MAHOUT "math.VarLongWritable", .read = mahout_read_varint, .shows = "sized(rest, long)"},
    {MAHOUT "common.StringTuple", .schema = "array(int, Text)"},
    {MAHOUT "cf.taste.hadoop.RecommendedItemsWritable",
     .schema = "recommended: array(int, {item_id: zigzag, value: float})"},
    {MAHOUT "clustering.classify.WeightedVectorWritable", .schema = WEIGHTED_VECTOR},
    {MAHOUT "clustering.WeightedVectorWritable", .schema = WEIGHTED_VECTOR},
    {MAHOUT "clustering.classify.WeightedPropertyVectorWritable", .schema = WEIGHTED_PROPERTY_VECTOR},
    {MAHOUT "clustering.WeightedPropertyVectorWritable", .schema = WEIGHTED_PROPERTY_VECTOR},

    {MAHOUT "clustering.iterator.ClusterWritable", .read = mahout_read_polymorphic, .holds_classes = true},
    {MAHOUT "clustering.iterator.DistanceMeasureCluster", .schema = MEASURED_CLUSTER},
    {MAHOUT "clustering.kmeans.Kluster", .schema = MEASURED_CLUSTER CONVERGED},
    {MAHOUT "clustering.kmeans.Cluster", .schema = "either(" CLUSTERS_BEFORE_0_7(CONVERGED) ")"},
    {MAHOUT "clustering.fuzzykmeans.SoftCluster",
     .schema = "either({" MEASURED_CLUSTER CONVERGED "}," CLUSTERS_BEFORE_0_7(CONVERGED) ")"},
    {MAHOUT "clustering.canopy.Canopy", .schema = "either({" MEASURED_CLUSTER "}," CLUSTERS_BEFORE_0_7("") ")"},
    {MAHOUT "clustering.meanshift.MeanShiftCanopy",
     .schema = MEASURED_CLUSTER CONVERGED ", mass: int, bound_points: array(int, int)"},
    {MAHOUT "clustering.dirichlet.models.GaussianCluster", .schema = CLUSTER},

    {MAHOUT "clustering.iterator.ClusteringPolicyWritable", .read = mahout_read_polymorphic, .holds_classes = true,
     .fields = "class,convergence_delta,m,t1,t2,t3,t4,alpha0,mixture"},
    {MAHOUT "clustering.iterator.KMeansClusteringPolicy", .schema = "convergence_delta: double"},
    {MAHOUT "clustering.iterator.FuzzyKMeansClusteringPolicy", .schema = "m: double, convergence_delta: double"},
    {MAHOUT "clustering.iterator.CanopyClusteringPolicy", .schema = "t1: double, t2: double"},
    {MAHOUT "clustering.iterator.MeanShiftClusteringPolicy",
     .schema = "t1: double, t2: double, t3: double, t4: double"},
    {MAHOUT "clustering.iterator.DirichletClusteringPolicy", .schema = "alpha0: double, mixture: VectorWritable"},
};

static datum *read_spark_record(reading *in) {
    reading_span outer = reading_enter(in, take_int_string(in));
    datum *batch = spark_read_batch(in);
    reading_leave(in, outer);
    return batch;
}

static decoder_function *guess_by_head(guess what, bytes head) {
    if (what == GUESS_SPARK)
        return bytes_start_with(bytes_after(head, 4), JAVA_STREAM_HEADER) ? read_spark_record : NULL;
    /* A reset, and then the code of an object, a string, an array, a long string or an enum. */
    bool is_java = head.size > 2 && head.data[0] == JAVA_RESET && head.data[1] && strchr("stu|~", head.data[1]);
    return is_java ? java_read : NULL;
}

/* Only JavaSerialization can have written these. */
static const char *encoding_of(bytes class_name) {
    bool is_java = bytes_start_with(class_name, bytes_of_string("java.")) ||
                   bytes_start_with(class_name, bytes_of_string("scala.")) ||
                   bytes_start_with(class_name, bytes_of_string("["));
    return is_java ? "java" : NULL;
}

__attribute__((constructor)) void decode_register(void) {
    decoders_register(
        &(decoder_table){rows, COUNT_OF(rows), guess_by_head, encoding_of, derive_schema, class_path_digest});
}
