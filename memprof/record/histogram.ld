/* The runtime counts memcpy, memset and the other ranges as if there were no histogram, which
   marks the wrong cells. With --wrap, this sends them to its function for histograms, whose name
   older runtimes mangle. A shared library has no runtime, and PROVIDE leaves it alone. */
PROVIDE(__wrap___memprof_record_access_range = DEFINED(__memprof_record_access_range_hist)
    ? __memprof_record_access_range_hist : _Z34__memprof_record_access_range_histPVKvm);
