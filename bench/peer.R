# A native peer in R. bench/native.ts has the protocol.

for (file in list.files("arrays")) {
  parts <- strsplit(file, "-")[[1]]
  shape <- as.numeric(parts[-1])
  values <- readBin(file.path("arrays", file), "double", prod(shape))
  assign(parts[1], if (length(shape) == 2) matrix(values, shape[1], byrow = TRUE) else values)
}
code <- readLines("code", warn = FALSE)
invisible(eval(parse(text = head(code, -1))))
work <- eval(parse(text = paste("function() {", tail(code, 1), "}")))
input <- file("stdin", "r")
while (length(seconds <- as.numeric(readLines(input, 1)))) {
  calls <- 0
  start <- as.numeric(Sys.time())
  repeat {
    answer <- work()
    calls <- calls + 1
    if ((elapsed <- as.numeric(Sys.time()) - start) >= seconds) break
  }
  writeBin(as.double(answer), "answer")
  cat(elapsed / calls, "\n")
}
