MemprofProfile:
  Summary:
    Version: 1
    NumSegments: 8
    NumMibInfo: 16
    NumAllocFunctions: 16
    NumStackOffsets: 6
  Segments:
  -
    BuildId: <None>
    Start: 0x41C000
    End: 0x469000
    Offset: 0x1C000
  -
    BuildId: <None>
    Start: 0x7FD7CBB65000
    End: 0x7FD7CBCBA000
    Offset: 0x26000
  -
    BuildId: <None>
    Start: 0x7FD7CBD30000
    End: 0x7FD7CBDA4000
    Offset: 0x10000
  -
    BuildId: <None>
    Start: 0x7FD7CBE99000
    End: 0x7FD7CBF9A000
    Offset: 0x99000
  -
    BuildId: <None>
    Start: 0x7FD7CC0A4000
    End: 0x7FD7CC0BB000
    Offset: 0x3000
  -
    BuildId: <None>
    Start: 0x7FD7CC0C4000
    End: 0x7FD7CC0CC000
    Offset: 0x3000
  -
    BuildId: <None>
    Start: 0x7FD7CC0E3000
    End: 0x7FD7CC0E5000
    Offset: 0x0
  -
    BuildId: <None>
    Start: 0x7FD7CC0E6000
    End: 0x7FD7CC10C000
    Offset: 0x1000
  Records:
  -
    FunctionGUID: 7607867016886493380
    AllocSites:
    -
      Callstack:
      -
        Function: 7607867016886493380
        SymbolName: _Z10two_blocksi
        LineOffset: 3
        Column: 33
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 4
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 2
        TotalAccessCount: 4
        MinAccessCount: 2
        MaxAccessCount: 2
        TotalSize: 20
        MinSize: 10
        MaxSize: 10
        AllocTimestamp: 555
        DeallocTimestamp: 555
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 1
        NumSameDeallocCpu: 1
        DataTypeId: 0
  -
    FunctionGUID: 3982503495704263480
    AllocSites:
    -
      Callstack:
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 100
        MinSize: 100
        MaxSize: 100
        AllocTimestamp: 555
        DeallocTimestamp: 555
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
  -
    FunctionGUID: 2455301171577947112
    AllocSites:
    -
      Callstack:
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 100
        MinSize: 100
        MaxSize: 100
        AllocTimestamp: 555
        DeallocTimestamp: 555
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
    -
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
    -
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
  -
    FunctionGUID: 5992458448915901602
    AllocSites:
    -
      Callstack:
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 100
        MinSize: 100
        MaxSize: 100
        AllocTimestamp: 555
        DeallocTimestamp: 555
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
    -
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
    -
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
  -
    FunctionGUID: 17469576252635968171
    AllocSites:
    -
      Callstack:
      -
        Function: 17469576252635968171
        SymbolName: _Z6workerPv
        LineOffset: 2
        Column: 52
        Inline: 0
      MemInfoBlock:
        AllocCount: 20
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 5120
        MinSize: 256
        MaxSize: 256
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 19
        NumSameDeallocCpu: 19
        DataTypeId: 0
  -
    FunctionGUID: 17117465469326647416
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
  -
    FunctionGUID: 16929012427220579642
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 8500906526066718539
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 1180540964510707536
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 10647105358065287943
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 12166782497359046414
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
  -
    FunctionGUID: 2238833334315009218
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 7547403474195924881
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 14814492154748501680
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 17165777399009853547
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 9101252657945571731
    AllocSites:
    -
      Callstack:
      -
        Function: 9101252657945571731
        SymbolName: _Z6uneveni
        LineOffset: 4
        Column: 33
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 9
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 30
        TotalAccessCount: 6060
        MinAccessCount: 202
        MaxAccessCount: 202
        TotalSize: 2880
        MinSize: 64
        MaxSize: 64
        AllocTimestamp: 556
        DeallocTimestamp: 556
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 0
        DeallocCpuId: 0
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 29
        NumSameDeallocCpu: 29
        DataTypeId: 0
  -
    FunctionGUID: 15822663052811949562
    CallSites:
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 4
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 9
        Column: 5
        Inline: 0
