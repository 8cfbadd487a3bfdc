#include "cli/commands.h"

#define SEEING (SEQFS_FOR_VIEW | SEQFS_FOR_ACCESS)
#define READING (SEEING | SEQFS_FOR_TREES)
#define MAKING (SEQFS_FOR_NEW | SEQFS_FOR_PARTS)

static const seqfs_option mount_options[] = {
    {"create", 0, FOR_PROGRAM, NULL, .help = "make the archive if it is missing or an empty directory"},
    {"commit", 0, FOR_PROGRAM, "SECONDS",
     .help = "the wait before a cheap commit (5, or 60 if busy or rewriting); 0 for none"},
    {"umask", 0, FOR_PROGRAM, "MASK", .help = "show every file with the permissions that this octal mask leaves"},
    {"foreground", 'f', FOR_PROGRAM, NULL, .help = "stay in the foreground, with messages on standard error"},
    {NULL, 'o', FOR_PROGRAM, "OPTION,...", .help = "ro, allow_other, ..., or any long option as name=value"},
    {0},
};

static const seqfs_option ls_options[] = {
    {"long", 'l', FOR_PROGRAM, NULL, .help = "show mode, owner, group, size, time and a symlink's target"},
    {"recursive", 'R', FOR_PROGRAM, NULL, .help = "list the paths of everything below"},
    {"sha256", 0, FOR_PROGRAM, NULL, .help = "list just files, each with its checksum, for sha256sum -c"},
    {"null", '0', FOR_PROGRAM, NULL, .help = "end each entry with NUL, not a newline"},
    {0},
};

static const seqfs_option get_options[] = {
    {"files-from", 'T', SEQFS_FOR_PACK, "LIST", .help = "also get the keys in LIST; - is standard input"},
    {"null", '0', SEQFS_FOR_PACK, NULL, .help = "each key in LIST ends with NUL, not a newline"},
    {0},
};

static const seqfs_option text_options[] = {
    {"positions", 0, FOR_PROGRAM, NULL, .help = "add the offset at which each record or its block ends"},
    {"json", 0, FOR_PROGRAM, NULL, .help = "print one JSON object for each record"},
    {"with-path", 0, FOR_PROGRAM, NULL, .help = "add the path of each record's archive"},
    {"from", 0, FOR_PROGRAM, "KEY", .help = "start at KEY, and go on in key order"},
    {"before", 0, FOR_PROGRAM, "KEY", .help = "go in key order, and stop before KEY"},
    {"prefix", 0, FOR_PROGRAM, "TEXT", .help = "just the keys that start with TEXT, in key order"},
    {"limit", 0, FOR_PROGRAM, "N", .help = "print at most N records in all"},
    {0},
};

static const seqfs_option info_options[] = {
    {"scan", 0, FOR_PROGRAM, NULL, .help = "read it all, for the record count, sizes and ratio"},
    {"json", 0, FOR_PROGRAM, NULL, .help = "print one JSON object for each archive"},
    {0},
};

static const seqfs_option schema_options[] = {
    {"jar", 0, SEQFS_FOR_VIEW, "PATH", .help = "a jar or a directory of classes; may be repeated"},
    {"schema", 0, SEQFS_FOR_VIEW, "CLASS=SCHEMA", .help = "the fields of a class that it holds; may be repeated"},
    {0},
};

const command commands[] = {
    {"mount",
     {"ARCHIVE MOUNTPOINT", 2, 2, NULL},
     {mount_options, SEQFS_FOR_MOUNT | MAKING | READING},
     MOUNTS,
     command_mount,
     "show an archive, or a tree of them, as a directory; mount may be left out",
     "  seqfs events.seq mnt\n  seqfs crawl/ mnt --decode\n  seqfs photos.map mnt --create\n"
     "  seqfs --write hdfs:///packed mnt\n"},
    {"sync",
     {"MOUNTPOINT", 1, 1, NULL},
     {0},
     SAVES_MOUNT,
     command_sync,
     "save the pending changes into the archive",
     "  seqfs sync mnt\n"},
    {"unmount",
     {"MOUNTPOINT", 1, 1, NULL},
     {0},
     SAVES_MOUNT,
     command_unmount,
     "save, unmount and wait; if saving fails, stay mounted",
     "  seqfs unmount mnt\n"},
    {"pack",
     {"SOURCE ARCHIVE", 2, 2, "files-from"},
     {NULL, SEQFS_FOR_PACK | MAKING | SEEING},
     MAKES_LAST,
     command_pack,
     "put a directory, or a HAR, tar or zip file, into an archive",
     "  seqfs pack photos photos.map --exclude '*.tmp'\n  seqfs pack new-photos.tar.gz photos.map --append\n"
     "  find logs -name '*.log' -print0 | seqfs pack --files-from - -0 . logs.seq\n"
     "  seqfs pack photos webhdfs://namenode:9870/data/photos --parts 16\n"
     "  seqfs pack hdfs:///landing hdfs:///packed --append --part-size 128M --prefix 2026-12-30/ --remove-source\n"},
    {"import",
     {"INPUT ARCHIVE", 2, 2, NULL},
     {NULL, SEQFS_FOR_IMPORT | MAKING | SEEING},
     MAKES_LAST,
     command_import,
     "make an archive of JSON Lines, or of keys and values with tabs",
     "  seqfs text old.seq --json | seqfs import - new.seq\n  seqfs import counts.tsv counts.map --tsv --value-class "
     "IntWritable\n"},
    {"rm",
     {"ARCHIVE NAME...", 2, SIZE_MAX, "files-from"},
     {NULL, SEQFS_FOR_ERASE | SEEING},
     CHANGES_FIRST,
     command_rm,
     "erase files from the archive, all or none",
     "  seqfs rm photos.map 2024/may/a.jpg\n  seqfs rm hdfs:///packed -r users/alice -T more.txt\n"},
    {"extract",
     {"ARCHIVE DIR [PATH]...", 2, SIZE_MAX, "tar"},
     {NULL, SEQFS_FOR_EXTRACT | READING},
     READS_FIRST,
     command_extract,
     "copy the files, or some of them, into a directory or a tar file",
     "  seqfs extract photos.map photos\n  seqfs extract photos.map photos 2024/may --force\n"
     "  seqfs extract photos.map --tar photos.tar\n  seqfs extract --pending photos.map/.journal rescued\n"},
    {"ls",
     {"ARCHIVE [PATH]", 1, 2, NULL},
     {ls_options, READING},
     READS_FIRST,
     command_ls,
     "list a directory of the archive",
     "  seqfs ls -l photos.map 2024\n  seqfs ls -R0 photos.map | grep -z '\\.jpg$'\n"},
    {"cat",
     {"ARCHIVE PATH...", 2, SIZE_MAX, NULL},
     {NULL, READING},
     READS_FIRST,
     command_cat,
     "print files of the archive",
     "  seqfs cat photos.map 2024/may/a.jpg > a.jpg\n  seqfs cat webhdfs://namenode:9870/data/counts.map 42\n"},
    {"get",
     {"ARCHIVE KEY...", 2, SIZE_MAX, "files-from"},
     {get_options, READING},
     READS_FIRST,
     command_get,
     "print values by their keys",
     "  seqfs get segment/content http://example.org/ --field content\n  seqfs get counts.map -T words.txt\n"},
    {"text",
     {"ARCHIVE...", 1, SIZE_MAX, NULL},
     {text_options, READING},
     READS_ALL,
     command_text,
     "print the records as hadoop fs -text does",
     "  seqfs text events.seq | head\n  seqfs text job-output --json | jq .value\n"
     "  seqfs text counts.map --prefix pe --limit 10\n  hadoop fs -cat 'logs/*' | seqfs text -\n"
     "  seqfs text people.seq --value-schema name:text,age:int\n"},
    {"info",
     {"ARCHIVE...", 1, SIZE_MAX, NULL},
     {info_options, READING},
     READS_ALL,
     command_info,
     "say what kind of archive it is",
     "  seqfs info events.seq\n  seqfs info events.seq --scan --json | jq .records\n"},
    {"schema",
     {"CLASS", 1, 1, NULL},
     {schema_options, 0},
     NO_ARCHIVE,
     command_schema,
     "print the schema that a jar gives a class",
     "  seqfs schema com.example.Order --jar orders.jar > order.schema\n"},
    {"verify",
     {"ARCHIVE...", 1, SIZE_MAX, NULL},
     {NULL, SEQFS_FOR_VERIFY | READING},
     READS_ALL,
     command_verify,
     "read everything, and report each fault",
     "  seqfs verify events.seq\n  seqfs verify -q events.seq || seqfs repair events.seq fixed.seq\n"
     "  seqfs verify photos.map --against photos\n"},
    {"repair",
     {"ARCHIVE OUT", 2, 2, NULL},
     {NULL, SEQFS_FOR_NEW | READING},
     COPIES_TO_LAST,
     command_repair,
     "copy all that can be saved, and list the bytes lost",
     "  seqfs repair events.seq fixed.seq\n"},
    {"convert",
     {"ARCHIVE... OUT", 2, SIZE_MAX, NULL},
     {NULL, MAKING | READING},
     COPIES_TO_LAST,
     command_convert,
     "copy, or join, into another container, mode or codec",
     "  seqfs convert events.seq events.map\n  seqfs convert job-output all.seq --compress block --codec zstd\n"
     "  seqfs convert logs/2024-* 2024.seq --part-size 256M\n"},
    {0},
};
