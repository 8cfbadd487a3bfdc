lib_sources += files(
  'address.c',
  'slices.c',
  'crc_file.c',
  'crc_writing.c',
  'guarded_file.c',
  'input.c',
  'io.c',
  'lazy_file.c',
  'lines.c',
  'local.c',
  'local_inspect.c',
  'memory_file.c',
  'scratch.c',
  'storage.c',
  'writer_search.c',
)

# libcurl and expat are loaded on demand, so only their headers are needed here.
storages = {
  'webhdfs': files(
    'webhdfs/client.c',
    'webhdfs/cluster.c',
    'webhdfs/detours.c',
    'webhdfs/dir.c',
    'webhdfs/reader.c',
    'webhdfs/reply.c',
    'webhdfs/request.c',
    'webhdfs/settings.c',
    'webhdfs/token.c',
    'webhdfs/umask.c',
    'webhdfs/writer.c',
  ),
  'http': files('web/web.c'),
  's3': files(
    's3/dir.c',
    's3/headers.c',
    's3/identity.c',
    's3/listing.c',
    's3/objects.c',
    's3/process.c',
    's3/profile.c',
    's3/request.c',
    's3/signature.c',
    's3/upload.c',
  ),
}
remote_storages = []
foreach name, storage : storages
  needed = [dependency('libcurl', version: '>= 7.66', required: get_option(name))]
  if name != 'http'
    needed += dependency('expat', required: get_option(name))
  endif
  if needed[0].found() and needed[-1].found()
    remote_storages += name
    lib_args += '-DHAVE_' + name.to_upper()
    lib_sources += storage
    foreach each : needed
      lib_deps += each.partial_dependency(compile_args: true, includes: true)
    endforeach
  endif
endforeach

if remote_storages.length() > 0
  lib_headers += 'curl/curl.h'
  lib_sources += files(
    'remote/cache.c',
    'remote/client.c',
    'remote/dir.c',
    'remote/download.c',
    'remote/exchange.c',
    'remote/holes.c',
    'remote/http.c',
    'remote/libcurl.c',
    'remote/ranges.c',
    'remote/readahead.c',
    'remote/reader.c',
    'remote/url.c',
  )
endif
if 'webhdfs' in remote_storages or 's3' in remote_storages
  lib_headers += 'expat.h'
  lib_sources += files('remote/xml.c')
  lib_headers += 'resolv.h'
  lib_deps += cc.find_library('resolv') # for base64
endif
