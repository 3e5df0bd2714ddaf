# The last release that Debian has which does not need Abseil.
sigrun_fetch(re2
  DEBIAN r/re2/re2_20220601+dfsg.orig.tar.xz
  SHA256 3bc61251da3b0b97be40a8a127818c517c62516e4eda11fc901d29496663df54
  GIT https://github.com/google/re2 REVISION 2022-06-01)

# The Unicode tables of RE2, and of the ops that change case.
set(generated "${CMAKE_BINARY_DIR}/unicode")
set(generator "${PROJECT_SOURCE_DIR}/scripts/unicode-tables.mjs")
add_custom_command(OUTPUT "${generated}/re2_tables.cc" "${generated}/letter_case_tables.inc"
  COMMAND node "${generator}" "${generated}" DEPENDS "${generator}")

set(sources bitstate.cc compile.cc dfa.cc nfa.cc onepass.cc parse.cc prog.cc re2.cc regexp.cc simplify.cc stringpiece.cc
  tostring.cc ../util/rune.cc ../util/strutil.cc)
list(TRANSFORM sources PREPEND "${re2_SOURCE_DIR}/re2/")
add_library(re2 STATIC ${sources} "${generated}/re2_tables.cc" "${generated}/letter_case_tables.inc")
set(includes "${CMAKE_CURRENT_LIST_DIR}/re2" "${re2_SOURCE_DIR}" "${generated}")
target_include_directories(re2 PRIVATE ${includes})
target_compile_options(re2 PRIVATE -w)
# These run once per pattern.
set(small_sources compile.cc parse.cc regexp.cc simplify.cc tostring.cc)
list(TRANSFORM small_sources PREPEND "${re2_SOURCE_DIR}/re2/")
set_property(SOURCE ${small_sources} APPEND PROPERTY COMPILE_OPTIONS -Oz)
target_link_libraries(sigrun_engine PRIVATE re2)
# Only for these files, since LevelDB has a util/logging.h too.
set_source_files_properties(src/ops/text/regex.cc src/ops/text/letter_case.cc PROPERTIES
  INCLUDE_DIRECTORIES "${includes}" COMPILE_OPTIONS --system-header-prefix=re2/)
