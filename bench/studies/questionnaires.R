# The peers' side of questionnaires.py: writes each data set and each result into a folder.
suppressMessages({library(psych); library(GPArotation); library(lavaan)})
options(mc.cores = 1, warn = -1)
set.seed(0)
folder <- commandArgs(TRUE)[1]
put <- function(name, what, values) {
  write.table(values, file.path(folder, paste0(name, ".", what)), row.names = FALSE,
              col.names = FALSE, na = "nan")
}
timed <- function(name, what, call) {
  start <- proc.time()
  capture.output(result <- suppressMessages(call))
  put(name, paste0(what, "_seconds"), sum((proc.time() - start)[1:2]))
  result
}

# `x` is the rows, or the correlations of `n` rows.
analyse <- function(name, x, k, n = NA) {
  put(name, "x", x)
  put(name, "sizes", c(k, n))
  for (method in c("ml", "minres")) {
    fit <- timed(name, method, fa(x, k, n.obs = n, fm = method, rotate = "oblimin"))
    put(name, paste0(method, "_loadings"), unclass(fit$loadings))
    put(name, paste0(method, "_communalities"), fit$communality)
    put(name, paste0(method, "_indices"), c(fit$STATISTIC, fit$RMSEA[1], fit$TLI))
  }
  chosen <- timed(name, "parallel", fa.parallel(x, n.obs = if (!is.na(n)) n, plot = FALSE))
  put(name, "parallel", c(chosen$nfact, chosen$ncomp))
}

complete <- function(name, x, k) {
  put(name, "rows", x)
  fit <- timed(name, "lavaan", efa(x, nfactors = k, missing = "ml", se = "none", output = "lavaan",
                                   rotation.args = list(geomin.epsilon = 0.01)))
  put(name, "geomin", unclass(inspect(fit, "std")$lambda))
  put(name, "lavaan", c(k, fitMeasures(fit, c("chisq", "bic", "ntotal"))))
}

correlate <- function(name, x, peer = polychoric) {
  put(name, "items", x)
  put(name, "polychoric", timed(name, "polychoric", peer(x))$rho)
}

items <- psych::bfi[1:25]
pupils <- HolzingerSwineford1939[paste0("x", 1:9)]
analyse("bfi", na.omit(items), 5)
analyse("ability", cov2cor(ability.cov$cov), 2, 112)
analyse("Harman74", Harman74.cor$cov, 4, 145)
analyse("Thurstone", Thurstone, 3, 213)
analyse("Holzinger", Holzinger, 4, 355)
analyse("Bechtoldt", Bechtoldt.1, 6, 212)
analyse("Reise", Reise, 5, 35000)
analyse("pupils", pupils, 3)
analyse("democracy", PoliticalDemocracy, 3)
analyse("mtcars", mtcars, 3)
complete("bfi", items, 5)
complete("pupils", pupils, 3)
complete("sat.act", sat.act, 2)
complete("airquality", airquality, 2)
correlate("bfi", items)
correlate("bfi-complete", na.omit(items))
correlate("bfi-200", items[1:200, ])
correlate("lsat6", lsat6, tetrachoric)
correlate("lsat7", lsat7, tetrachoric)
