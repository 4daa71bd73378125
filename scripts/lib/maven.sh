# shellcheck shell=bash
# Java servers, which their makers publish on Maven Central.

need_java() {
  have java || apt_install default-jre-headless || true
  have java || unavailable "Java 17 is missing. Install it (on Debian: apt-get install default-jre-headless)."
}

# maven_install FOLDER GROUP:ARTIFACT:VERSION...: puts their jars, and those that they need, in FOLDER/lib.
maven_install() {
  local folder=$1 coordinates group artifact version
  shift
  need mvn maven maven
  step "Installing $* into $folder"
  mkdir -p "$folder" || return
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>yourl</groupId><artifactId>server</artifactId><version>1</version><dependencies>'
    for coordinates; do
      IFS=: read -r group artifact version <<<"$coordinates"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version></dependency>"
    done
    echo '</dependencies></project>'
  } >"$folder/pom.xml"
  mvn --quiet --batch-mode --file "$folder/pom.xml" -DoutputDirectory="$folder/lib" -DincludeScope=runtime \
    org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies >&2
}
