# Downloads pinned C++ sources into a cache that all checkouts share.

set(SIGRUN_SOURCE_CACHE "${CMAKE_BINARY_DIR}/sources" CACHE PATH "Where the sources of dependencies are kept")

# The Debian mirror that this system's apt uses, or nothing on other systems.
function(sigrun_find_debian_mirror result)
  execute_process(COMMAND apt-get indextargets --no-release-info --format "$(REPO_URI)"
                  OUTPUT_VARIABLE repositories ERROR_QUIET)
  string(REGEX MATCH "https?://[^\n]*/debian/" mirror "${repositories}")
  set(${result} "${mirror}" PARENT_SCOPE)
endfunction()

function(sigrun_unpack_archive url sha256 work destination)
  file(DOWNLOAD "${url}" "${work}/archive" STATUS status INACTIVITY_TIMEOUT 60)
  list(GET status 0 failure)
  if(failure)
    return()
  endif()
  file(SHA256 "${work}/archive" actual)
  if(NOT actual STREQUAL sha256)
    message(FATAL_ERROR "${url} has the SHA-256 ${actual}, expected ${sha256}.")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${work}/archive" DESTINATION "${work}/tree" ${ARGN})
  file(GLOB top "${work}/tree/*")
  list(LENGTH top top_count)
  if(NOT top_count EQUAL 1)
    set(top "${work}/tree")
  endif()
  file(RENAME "${top}" "${destination}")
endfunction()

function(sigrun_check_out repository revision work destination)
  find_package(Git REQUIRED)
  foreach(step "init;--quiet" "fetch;--quiet;--depth=1;${repository};${revision}" "checkout;--quiet;FETCH_HEAD")
    execute_process(COMMAND "${GIT_EXECUTABLE}" ${step} WORKING_DIRECTORY "${work}" RESULT_VARIABLE failure)
    if(failure)
      message(FATAL_ERROR "Could not fetch ${revision} of ${repository}. Check the network connection.")
    endif()
  endforeach()
  file(RENAME "${work}" "${destination}")
endfunction()

# sigrun_fetch(<name> DEBIAN <path in the pool> SHA256 <its hash> GIT <upstream address> REVISION <commit or tag>
#              [PATTERNS <the entries of a large archive to unpack>])
#
# Sets <name>_SOURCE_DIR. Takes Debian's source archive where apt names a mirror that has it, else the same revision
# from upstream.
function(sigrun_fetch name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DEBIAN;SHA256;GIT;REVISION" "")
  string(SUBSTRING "${arg_SHA256}" 0 12 version)
  set(destination "${SIGRUN_SOURCE_CACHE}/${name}-${version}")
  set(${name}_SOURCE_DIR "${destination}" PARENT_SCOPE)

  file(LOCK "${SIGRUN_SOURCE_CACHE}" DIRECTORY GUARD FUNCTION)
  if(EXISTS "${destination}")
    return()
  endif()
  message(STATUS "Fetching ${name} ${arg_REVISION}")
  set(work "${destination}.partial")
  file(REMOVE_RECURSE "${work}")
  file(MAKE_DIRECTORY "${work}")
  sigrun_find_debian_mirror(mirror)
  if(mirror)
    sigrun_unpack_archive("${mirror}pool/main/${arg_DEBIAN}" "${arg_SHA256}" "${work}" "${destination}"
                          ${arg_UNPARSED_ARGUMENTS})
  endif()
  if(NOT EXISTS "${destination}")
    sigrun_check_out("${arg_GIT}" "${arg_REVISION}" "${work}" "${destination}")
  endif()
  file(REMOVE_RECURSE "${work}")
endfunction()
