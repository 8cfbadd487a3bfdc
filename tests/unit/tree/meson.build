unit_sources = files('../store/wrap.c', 'compaction.c', 'holding.c', 'model.c', 'names.c', 'waiting.c')
unit_link_args = ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup']
