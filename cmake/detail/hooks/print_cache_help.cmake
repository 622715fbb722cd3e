# cmake -Dname=<entry> -P print_cache_help.cmake: prints the help string of a cache entry to standard error.
get_property(help CACHE ${name} PROPERTY HELPSTRING)
message("<help>${help}</help>")
