#!/bin/sh
# Methods on the real bulk matrices: benchmarks/real.sh -o FOLDER [-m METHOD]...
real=${GINGHAM_DATA:-$(dirname "$0")/../../shared/data}/real
exec gingham study --data "$real" -m auto -m ica -m nmf "$@" \
    --match 'cohorts/*' --match '*_counts' --match ecoli_precise --match mtb_modulome \
    --match gasch2000 --match m3d_yeast --match sarcoma_nakayama --match ovarian_gse51088 \
    --match yellowfever_cemitool --match methylation_christensen \
    --match microbiome_crc_zeller --match proteomics_csf_ad \
    --gene-sets "$real/yeast_goslim_bp.gmt" --gene-sets "$real/yeast_goslim_mf.gmt" \
    --gene-sets "$real/yeast_goslim_cc.gmt" --gene-sets "$real/yeast_sgd_pathways.gmt" \
    --gene-sets "$real/human_sets/go_bp.gmt.gz" --gene-sets "$real/human_sets/go_cc.gmt.gz" \
    --gene-sets "$real/human_sets/hallmark.gmt.gz" --gene-sets "$real/human_sets/reactome.gmt.gz" \
    --classes label --classes histology --classes CMS.Syn --classes MSI --classes sample_type \
    --classes Class --classes hapmap_lcl_counts:population --classes hapmap_lcl_counts:gender \
    --classes tcga_crc_counts:gender --classes pickrell_counts:gender \
    --classes methylation_christensen:tissue --classes Group \
    --classes 'primary biochemical AD classification' --classes 'collection site'
