# Run in a copy of a program's source tree, with the program's name as the target. Writes ./app.
# Each source file is compiled apart, so that an edit rebuilds little.
CFLAGS = -O1 -g -w
CXXFLAGS = -O1 -g -w -Iinclude

objects = $(addsuffix .o,$(basename $(1)))

jsoncpp: $(call objects,$(wildcard src/lib_json/*.cpp src/test_lib_json/*.cpp))
	$(CXX) $^ -o app
src/test_lib_json/main.o: CXXFLAGS += -O0

lua: CFLAGS += -DLUA_USE_LINUX -I.
lua: lua5.4-deb-multiarch.h $(call objects,$(filter-out src/luac.c,$(wildcard src/*.c)))
	$(CC) $(filter %.o,$^) -lm -ldl -o app
lua5.4-deb-multiarch.h:
	echo '#define DEB_HOST_MULTIARCH "none"' >$@

redis:
	$(MAKE) -C src redis-server MALLOC=libc OPTIMIZATION=-O1 DEBUG=-g USE_SYSTEMD=no
	cp src/redis-server app

sqlite: sqlite3.c
	$(MAKE) -f $(firstword $(MAKEFILE_LIST)) sqlite-shell
sqlite3.c:
	./configure && $(MAKE) sqlite3.c shell.c
NOT_OF_SQLITE = $(addprefix tsrc/,fts% icu.c rtree.c geopoly.c sqlite3% tclsqlite.c shell.c stmt.c)
sqlite-shell: CFLAGS += -Itsrc -DSQLITE_CORE
sqlite-shell: shell.o $(call objects,$(filter-out $(NOT_OF_SQLITE),$(wildcard tsrc/*.c)))
	$(CC) $^ -lm -ldl -lpthread -o app
